locals {
  most_reasons = 50 # in one mail
}

# Every asset that may have changed is first taken for gone. Those that the layer
# still has are then sent and held again, and the rest are deleted.
flow "load" {
  description = "Reads a whole layer, or its changed rows, and delivers the files. It gives files, held, refused and reasons."

  param "layer" {}
  param "changes" { default = null } # null for a full load
  param "cursor" {}
  param "max_records" { type = number }

  output "assets" {
    format      = "jsonl"
    name        = "${formatdate("YYYYMMDD'T'hhmmssSSS'Z'", fromunixms(body.stamp))}_${pathencode(param.layer.class)}_${padleft(file.number, 8, "0")}.geojsonl"
    max_records = param.max_records
  }

  get_state "held" {
    state = state.held_count
    key   = param.layer.class
  }
  call "released" {
    flow   = flow.release
    params = { class = param.layer.class, changes = param.changes }
  }

  map { body = { pager = mapping::first_page(param.layer, param.changes.fetch), read = 0, refused = 0, reasons = [] } }
  repeat {
    until = body.pager.done == true
    limit = 100000000 # each turn moves on, or fails
    call "page" {
      flow   = flow.next_page
      body   = body.pager
      params = { layer = param.layer }
    }
    map "assets" { body = mapping::assets(step.page.features, param.layer) }
    write {
      output = output.assets
      body   = mapping::lines(step.assets, param.layer, param.changes.updated)
    }
    set_state {
      state = state.held
      key   = [param.layer.class, uuid()]
      value = coalesce([for a in step.assets : [a.oid, a.global_id]])
    }
    for_each {
      in = step.held == null ? [] : compact(step.assets[*].global_id) # on a first load, none is gone
      set_state {
        state = state.gone
        key   = [param.layer.class, item]
        value = null
      }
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

  call "spared" {
    flow   = flow.spare
    params = { layer = param.layer }
  }
  for_each {
    keys {
      state  = state.gone
      prefix = param.layer.class
    }
    write {
      output = output.assets
      body   = { properties = { GLOBALID = item.key[1] }, assetClass = param.layer.class, action = "W1DL" }
    }
  }

  get_state "stamp" {
    state = state.stamp
    key   = "files"
  }
  map {
    body = merge(body, {
      stamp = max(tounixms(now()), try(step.stamp + 1, 0))
      held  = try(step.held, 0) - try(step.released, 0) + body.read
    })
  }

  # What is about to be sent is remembered first. If the transfer stops half way, WACS may
  # have any of it, and a later run must know in order to delete it.
  set_state {
    state = state.held_count
    key   = param.layer.class
    value = body.held
  }
  set_state {
    state = state.stamp
    key   = "files"
    value = body.stamp
  }
  switch {
    case {
      when = param.changes == null # a full load that is not delivered must be made again
      set_state {
        state = state.cursor
        key   = param.layer.class
        value = null
      }
    }
    default {}
  }
  commit {}

  transfer "sent" {
    output     = output.assets
    connection = var.destination
  }

  for_each {
    keys {
      state  = state.gone
      prefix = param.layer.class
    }
    set_state {
      state = state.gone
      key   = item.key
      value = null
    }
  }
  set_state {
    state = state.cursor
    key   = param.layer.class
    value = param.cursor
  }
  map { body = { files = step.sent.files, held = body.held, refused = body.refused, reasons = body.reasons } }
}

flow "release" {
  description = "Takes the held assets that have changed, or all of them, for gone, and counts them."
  param "class" { type = string }
  param "changes" {}

  filter { keep = param.changes == null || !empty(param.changes.touched) }
  for_each "pages" {
    keys {
      state  = state.held
      prefix = param.class
    }
    collect = body

    map "leaving" { body = [for ids in item.value : ids if mapping::is_touched(ids, param.changes)] }
    for_each {
      in = compact([for ids in step.leaving : ids[1]])
      set_state {
        state = state.gone
        key   = [param.class, item]
        value = true
      }
    }
    switch {
      case {
        when = !empty(step.leaving)
        set_state {
          state = state.held
          key   = item.key
          value = coalesce([for ids in item.value : ids if !mapping::is_touched(ids, param.changes)])
        }
      }
      default {}
    }
    map { body = length(step.leaving) }
  }
  map { body = sum(step.pages.results) }
}

mapping "is_touched" {
  description = "Whether an asset has changed. A server names a deleted one by either of its ids."
  params      = ["ids", "changes"]
  value       = changes == null || lookup(changes.touched, ids[0], false) || lookup(changes.touched, ids[1], false)
}

flow "spare" {
  description = "Calls off the delete of each asset that another class of the layer has taken over."
  param "layer" {}

  filter { keep = !empty(param.layer.siblings) }
  for_each "gone" {
    keys {
      state  = state.gone
      prefix = param.layer.class
    }
    collect = body
    map { body = item.key[1] }
  }
  filter { keep = step.gone.done > 0 }
  map "is_gone" { body = { for id in step.gone.results : id => true } }
  for_each {
    in = param.layer.siblings
    for_each {
      keys {
        state  = state.held
        prefix = item
      }
      for_each {
        in = [for ids in item.value : ids[1] if lookup(step.is_gone, ids[1], false)]
        set_state {
          state = state.gone
          key   = [param.layer.class, item]
          value = null
        }
      }
    }
  }
}
