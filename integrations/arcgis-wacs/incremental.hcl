locals {
  # A generation is a counter on some servers. One in this range is plainly a time, in milliseconds.
  times = { from = tounixms("2001-09-10T00:00:00Z"), to = tounixms("2200-01-01T00:00:00Z") }

  most_passes = 3
}

flow "incremental" {
  name        = "OUTL-BA-ARCGIS_WACS_ASSETS_INCR"
  description = "Sends what has changed in a class since its cursor."

  param "layer" {}
  param "cursor" {}
  param "since" { type = time }
  param "max_records" { type = number }

  fail {
    when    = param.since != null && (param.layer.generation < local.times.from || param.layer.generation > local.times.to)
    code    = "generation_is_no_time"
    message = "Last_incremental_execution_datetime cannot be used: this layer's generations are counters (it is at ${param.layer.generation}), not times. Run without it, or with Full_sync=Y."
  }
  map "from" { body = coalesce(tounixms(param.since), param.cursor.generation) }
  # A date after the cursor passes over changes, so the cursor must stay for the next run to send them.
  map "skips" { body = step.from > param.cursor.generation }

  map {
    body = {
      from     = step.from, passes = 0, files = [], refused = 0, reasons = []
      why_full = step.from < param.layer.oldest_generation ? "the server no longer has the changes since that date" : null
    }
  }
  switch {
    case {
      when = body.why_full == null

      # A server reports net changes, so a row that was added, sent and deleted since the cursor is in
      # none. The count shows that. It is read first: if no change follows, no edit explains a difference.
      repeat {
        until = body.agrees || body.why_full != null || body.passes == local.most_passes
        call "count" {
          flow   = flow.count
          params = { layer = param.layer }
        }
        call "changes" {
          flow   = flow.changes
          params = { layer = param.layer, since = body.from }
        }
        call "loaded" {
          flow = flow.load
          params = {
            layer       = param.layer
            changes     = step.changes
            cursor      = step.skips ? param.cursor : mapping::cursor(param.layer, step.changes.generation)
            max_records = param.max_records
          }
        }
        map "agrees" { body = step.skips || step.count == step.loaded.held }
        map {
          body = {
            from     = step.changes.generation
            passes   = body.passes + 1
            files    = concat(body.files, step.loaded.files)
            refused  = body.refused + step.loaded.refused
            reasons  = concat(body.reasons, step.loaded.reasons)
            agrees   = step.agrees
            why_full = !step.agrees && empty(step.changes.touched) ? "its layer has ${step.count} assets, but its changes leave ${step.loaded.held}" : null
          }
        }
      }
      call "told" {
        flow   = flow.completed
        params = { class = param.layer.class, load = "incremental" }
      }
    }
    default {}
  }

  switch {
    case {
      when = body.why_full != null
      call {
        flow   = flow.initial
        params = { layer = param.layer, why = body.why_full, max_records = param.max_records }
      }
    }
    default {
      map { body = "incremental" }
    }
  }
}

flow "changes" {
  description = "Gives the rows that have changed since a generation, and the generation that this reaches."
  param "layer" {}
  param "since" { type = number }

  call {
    flow   = flow.extract_changes
    params = merge(param, { ids_only = true })
  }
  switch {
    case {
      # A service has been seen to list no ids where it did have changed rows.
      when = empty(body.touched) && param.layer.changes_as_rows
      call {
        flow   = flow.extract_changes
        params = merge(param, { ids_only = false })
      }
    }
    default {}
  }
}

flow "extract_changes" {
  description = "Calls extractChanges, which answers at once or as a job."
  param "layer" {}
  param "since" { type = number }
  param "ids_only" { type = bool }

  # It is not given the class's Query, or a row that stops matching might go unreported.
  http {
    connection = connection.arcgis[param.layer.server]
    path       = "${param.layer.service}/extractChanges"
    query      = param.layer.query
    form = {
      f                 = "json"
      dataFormat        = "json"
      layers            = param.layer.id
      layerServerGens   = jsonencode([{ id = tonumber(param.layer.id), serverGen = param.since }])
      returnInserts     = true
      returnUpdates     = true
      returnDeletes     = true
      returnIdsOnly     = param.ids_only
      returnAttachments = false
    }
  }
  switch {
    case {
      when = body.statusUrl != null
      repeat {
        until = lower(step.job.status) == "completed" && !empty(step.job.resultUrl)
        delay = var.poll.delay
        limit = var.poll.limit
        http "job" {
          connection = connection.arcgis[param.layer.server]
          method     = "GET"
          url        = body.statusUrl
          query      = { f = "json" }
        }
        fail {
          when    = contains(["failed", "completedwitherrors"], lower(step.job.status))
          code    = "extract_failed"
          message = "The server's job of extracting changes ended as ${step.job.status}."
        }
        map { body = merge(body, { resultUrl = step.job.resultUrl }) }
      }
    }
    default {}
  }
  switch {
    case {
      when = !empty(body.resultUrl)
      http {
        connection = connection.arcgis[param.layer.server]
        method     = "GET"
        url        = body.resultUrl
      }
    }
    default {}
  }

  map "generation" { body = one([for g in body.layerServerGens : g.serverGen if g.id == param.layer.id]) }
  fail {
    when    = step.generation == null
    code    = "bad_reply"
    message = "The reply of extractChanges has no generation for layer ${param.layer.id}."
  }
  map "edits" { body = one([for e in body.edits : e if e.id == param.layer.id]) }
  map "adds" { body = concat(step.edits.objectIds.adds, mapping::oids_of(step.edits.features.adds, param.layer)) }
  map "updates" { body = concat(step.edits.objectIds.updates, mapping::oids_of(step.edits.features.updates, param.layer)) }
  map "deletes" {
    body = concat(
      step.edits.objectIds.deletes,
      mapping::oids_of(step.edits.features.deletes, param.layer),
      [for id in step.edits.features.deleteIds : isnumber(id) ? id : mapping::global_id(id)],
    )
  }
  map {
    body = {
      generation = step.generation
      fetch      = sort(setunion(step.adds, step.updates))
      updated    = { for oid in setsubtract(step.updates, step.adds) : oid => true }
      touched    = { for id in distinct([for id in concat(step.adds, step.updates, step.deletes) : tostring(id)]) : id => true }
    }
  }
}

mapping "oids_of" {
  params = ["rows", "layer"]
  value  = [for row in rows : required(row.attributes[layer.oid])]
}
