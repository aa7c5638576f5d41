locals {
  most_reasons = 50 # in one mail
}

state "progress" {
  description = "By class: its cursor, how many assets are held, and the deletes that have yet to be delivered."
}

state "stamp" {
  description = "The time in the last files' names. It never goes back, even if the clock does."
}

flow "load" {
  description = "Reads a whole layer, or its changed rows, delivers the files, and then saves a cursor. It gives its kind, and how many assets are held."

  param "layer" {}
  param "changes" { default = null } # null for a full load
  param "cursor" {}
  param "max_records" { type = number }

  output "assets" {
    format      = "jsonl"
    name        = "${formatdate("YYYYMMDD'T'hhmmssSSS'Z'", fromunixms(body.stamp))}_${pathencode(param.layer.class)}_${padleft(file.number, 8, "0")}.geojsonl"
    max_records = param.max_records
  }

  get_state "last" {
    state = state.progress
    key   = param.layer.class
  }
  call "released" {
    flow   = flow.release
    params = { class = param.layer.class, changes = param.changes }
  }

  map { body = { pager = mapping::pager(param.layer, param.changes.fetch), read = 0, refused = 0, reasons = [] } }
  repeat {
    until = body.pager == null
    limit = 100000000 # each turn moves on, or fails
    call "page" {
      flow   = flow.next_page
      body   = body.pager
      params = { layer = param.layer }
    }
    map "assets" { body = [for f in step.page.features : mapping::asset(f, mapping::shape(f.geometry), param.layer)] }
    write {
      output = output.assets
      body   = [for a in step.assets : mapping::line(a, param.layer, param.changes.updated) if a.global_id != null]
    }
    call "held" {
      flow   = flow.hold
      body   = step.assets
      params = { class = param.layer.class }
    }
    for_each "refused" {
      in         = [for a in step.assets : a if a.global_id == null || a.fault != null]
      max_errors = length(step.assets)
      fail {
        code    = item.global_id == null ? "no_global_id" : "bad_shape"
        message = mapping::refusal(item, param.layer)
        details = { item = coalesce(item.global_id, "${param.layer.class} ${item.oid}") }
      }
    }
    map {
      body = {
        pager   = step.page.pager
        read    = body.read + length(step.assets)
        refused = body.refused + step.refused.failed
        reasons = slice(concat(body.reasons, step.refused.errors[*].message), 0, local.most_reasons)
      }
    }
  }

  # Rows come and go during a full load, so it is held to the lower of the counts before and after.
  if {
    when = param.changes == null && body.read < param.layer.count
    call "count" {
      flow   = flow.count
      params = { layer = param.layer }
    }
    fail {
      when    = body.read < step.count
      code    = "incomplete_read"
      message = "The server gave ${body.read} rows, but it counts ${step.count}. Nothing was delivered."
    }
  }

  call "gone" {
    flow   = flow.gone
    params = { layer = param.layer, also = step.last.deletes }
  }
  write {
    output = output.assets
    body   = [for id in step.gone : mapping::deletion(id, param.layer)]
  }

  get_state "stamp" {
    state = state.stamp
    key   = "files"
  }
  map {
    body = merge(body, {
      stamp = max(tounixms(now()), try(step.stamp + 1, 0))
      kind  = param.changes == null ? "full" : "incremental"
      held  = body.read + (param.changes == null ? 0 : step.last.held - try(step.released, 0))
    })
  }

  # What is about to be sent is remembered first: if the transfer stops half way, WACS may have any of it.
  set_state {
    state = state.stamp
    key   = "files"
    value = body.stamp
  }
  set_state {
    state = state.progress
    key   = param.layer.class
    value = { cursor = param.changes == null ? null : step.last.cursor, held = body.held, deletes = step.gone }
  }
  commit {}

  transfer "sent" {
    output     = output.assets
    connection = var.destination
  }
  set_state {
    state = state.progress
    key   = param.layer.class
    value = { cursor = param.cursor, held = body.held }
  }
  call "told" {
    flow   = flow.completed
    params = { class = param.layer.class, files = step.sent.files }
  }
}
