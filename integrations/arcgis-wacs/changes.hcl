flow "changes" {
  description = "Gives the rows that have changed since a generation, and the generation that this reaches."
  param "layer" {}
  param "since" { type = number }

  call {
    flow   = flow.extract_changes
    params = merge(param, { ids_only = true })
  }
  # A service has been seen to list no ids where it did have changed rows.
  if {
    when = empty(body.touched) && param.layer.changes_as_rows
    call {
      flow   = flow.extract_changes
      params = merge(param, { ids_only = false })
    }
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
  if {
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
    }
    map { body = step.job }
  }
  if {
    when = !empty(body.resultUrl)
    http {
      connection = connection.arcgis[param.layer.server]
      method     = "GET"
      url        = body.resultUrl
    }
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
      updated    = mapping::set(setsubtract(step.updates, step.adds))
      touched    = mapping::set(concat(step.adds, step.updates, step.deletes))
    }
  }
}

mapping "set" {
  description = "Some ids as an object, in which one is found at once."
  params      = ["ids"]
  value       = { for id in distinct(formatlist("%v", ids)) : id => true }
}

mapping "oids_of" {
  params = ["rows", "layer"]
  value  = [for row in rows : required(row.attributes[layer.oid])]
}
