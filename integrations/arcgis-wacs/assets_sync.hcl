flow "assets_sync" {
  name         = "OUTL-BA-ARCGIS_WACS_ASSETS_SYNC"
  description  = "Sends WACS the assets of each class: all of them at first, and then what has changed."
  error_policy = error_policy.report["assets_sync"]

  schedule {
    enabled = !empty(var.schedule.assets)
    cron    = var.schedule.assets
    zone    = var.zone
  }

  param "Full_sync" {
    description = "Y sends every asset, and N only changes."
    type        = string
    default     = "N"
    keep        = true
    validation {
      condition     = contains(["Y", "N"], param.Full_sync)
      error_message = "it is Y or N, not \"${param.Full_sync}\"."
    }
  }
  param "Last_incremental_execution_datetime" {
    description = "For this run only: send the changes since this time, written as YYYY-MM-DD HH:mm."
    type        = string
    default     = null
    validation {
      condition     = try(mapping::time(param.Last_incremental_execution_datetime) <= now(), false)
      error_message = "it is a past time written as YYYY-MM-DD HH:mm, not \"${param.Last_incremental_execution_datetime}\"."
    }
  }
  param "Max_records_per_file" {
    description = "The most lines in one file."
    type        = string
    default     = "10000"
    keep        = true
    validation {
      condition     = matches("^[1-9][0-9]{0,8}$", param.Max_records_per_file)
      error_message = "it is a whole number from 1 up, not \"${param.Max_records_per_file}\"."
    }
  }
  param "AssetClasses_to_process" {
    description = "ALL, or the classes, with commas between them."
    type        = string
    default     = "ALL"
    keep        = true
    validation {
      condition     = !empty(mapping::names(param.AssetClasses_to_process)) && empty(setsubtract(mapping::chosen(param.AssetClasses_to_process), mapping::chosen("ALL")))
      error_message = "it is ALL or some of ${join(", ", mapping::chosen("ALL"))}, not \"${param.AssetClasses_to_process}\"."
    }
  }

  for_each "classes" {
    in      = [for name in mapping::chosen(param.AssetClasses_to_process) : dvm.asset_class[name]]
    collect = body
    call "outcome" {
      flow = flow.sync_class
      params = {
        full        = param.Full_sync == "Y"
        since       = tounixms(mapping::time(param.Last_incremental_execution_datetime))
        max_records = param.Max_records_per_file
      }
    }
    map { body = { name = item.AssetClass, outcome = coalesce(step.outcome.kind, "failed") } }
  }

  map "by_outcome" { body = { for outcome, classes in groupby(step.classes.results, "outcome") : outcome => join(",", classes[*].name) } }
  log {
    message = "the classes of this run"
    fields = merge(step.by_outcome, {
      skipped = join(",", setsubtract(mapping::chosen("ALL"), [for c in step.classes.results : c.name if c.outcome != "misconfigured"]))
    })
  }
  fail {
    when    = step.by_outcome.failed != null
    code    = "classes_failed"
    message = "These classes were not synchronised, and the next run tries them again: ${step.by_outcome.failed}."
  }
}

mapping "names" {
  description = "The names in a list that has commas between them."
  params      = ["text"]
  value       = distinct(compact([for name in split(",", text) : trimspace(name)]))
}

mapping "chosen" {
  params = ["classes"]
  value  = trimspace(classes) == "ALL" ? [for row in dvm.asset_class : row.AssetClass] : mapping::names(classes)
}

mapping "time" {
  params = ["text"]
  value  = parsetime("YYYY-MM-DD hh:mm", text, var.zone, "earlier")
}

flow "sync_class" {
  description  = "Synchronises the class whose row is the body, and gives the kind of load: full, incremental or misconfigured."
  error_policy = error_policy.report["class"]

  param "full" { type = bool }
  param "since" { type = number } # in milliseconds
  param "max_records" { type = number }

  call "layer" { flow = flow.layer }
  get_state "last" {
    state = state.progress
    key   = body.AssetClass
  }
  map "why_full" { body = step.layer == null ? null : mapping::why_full(step.layer, step.last.cursor, param) }

  switch {
    case {
      when = step.layer == null
      map { body = { kind = "misconfigured" } }
    }
    case {
      when = step.why_full != null
      call {
        flow   = flow.initial
        params = { layer = step.layer, why = step.why_full, max_records = param.max_records }
      }
    }
    default {
      call {
        flow   = flow.incremental
        params = { layer = step.layer, cursor = step.last.cursor, since = param.since, max_records = param.max_records }
      }
    }
  }
}

mapping "why_full" {
  description = "Why the changes since the cursor would not do, or null if they would."
  params      = ["layer", "cursor", "asked"]
  value = (
    asked.full ? "Full_sync is Y" :
    layer.generation == null ? "its service tracks no changes" :
    cursor.generation == null ? "it has no cursor" :
    cursor.settings != layer.settings ? "its row or its settings have changed" :
    cursor.generation < layer.oldest_generation ? "the server no longer has the changes since its cursor" :
    asked.since != null && asked.since < layer.oldest_generation ? "the server no longer has the changes since that date" :
    layer.generation < cursor.advertised ? "the server's generations have started again" :
    null
  )
}

mapping "cursor" {
  params = ["layer", "generation"]
  value  = { generation = generation, advertised = layer.generation, settings = layer.settings }
}

flow "initial" {
  name        = "OUTL-BA-ARCGIS_WACS_ASSETS_INIT"
  description = "Sends every asset of a class, and a delete for each earlier one that is gone."

  param "layer" {}
  param "why" { type = string }
  param "max_records" { type = number }

  log { message = "${param.layer.class} gets a full load: ${param.why}" }
  call {
    flow = flow.load
    # The generation was read before the load, so what is edited meanwhile comes with the next run.
    params = { layer = param.layer, cursor = mapping::cursor(param.layer, param.layer.generation), max_records = param.max_records }
  }
}

locals {
  # A generation is a counter on some servers. One in this range is plainly a time, in milliseconds.
  times = { from = tounixms("2001-09-10T00:00:00Z"), to = tounixms("2200-01-01T00:00:00Z") }
}

flow "incremental" {
  name        = "OUTL-BA-ARCGIS_WACS_ASSETS_INCR"
  description = "Sends what has changed in a class since its cursor, or since a time."

  param "layer" {}
  param "cursor" {}
  param "since" { type = number }
  param "max_records" { type = number }

  fail {
    when    = param.since != null && (param.layer.generation < local.times.from || param.layer.generation > local.times.to)
    code    = "generation_is_no_time"
    message = "Last_incremental_execution_datetime cannot be used: this layer's generations are counters (it is at ${param.layer.generation}), not times. Run without it, or with Full_sync=Y."
  }
  call "changes" {
    flow   = flow.changes
    params = { layer = param.layer, since = coalesce(param.since, param.cursor.generation) }
  }
  # A time after the cursor passes over changes, so the cursor stays for the next run to send them.
  map "skips" { body = param.since != null && param.since > param.cursor.generation }
  call {
    flow = flow.load
    params = {
      layer       = param.layer
      changes     = step.changes
      cursor      = step.skips ? param.cursor : mapping::cursor(param.layer, step.changes.generation)
      max_records = param.max_records
    }
  }

  # Changes are net, so a row that was added, sent and deleted since the cursor is in none.
  # The count shows that, unless edits are moving it.
  call "count" {
    flow   = flow.count
    params = { layer = param.layer }
  }
  if {
    when = !step.skips && step.count == param.layer.count && step.count != body.held
    call {
      flow   = flow.initial
      params = { layer = param.layer, why = "its layer has ${step.count} assets, but its changes leave ${body.held}", max_records = param.max_records }
    }
  }
}
