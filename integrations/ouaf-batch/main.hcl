# One batch control of OUAF's plug-in driven kind. The template chooses which parts of the flow it has.

locals {
  extract = var.template == "F1-PDBEX"
  upload  = var.template == "F1-PDUPL"
  code    = coalesce(var.batch_code, var.template)
}

flow "job" {
  name         = local.code
  error_policy = error_policy.job

  schedule {
    enabled = var.cron != null
    cron    = var.cron
    zone    = var.zone
  }

  param "business_date" {
    description = "The day that the run is for, as YYYY-MM-DD."
    type        = string
    default     = formatdate("YYYY-MM-DD", inzone(run.started, var.zone))
    validation {
      condition     = can(parsetime("YYYY-MM-DD", param.business_date, "UTC"))
      error_message = "Write the date as YYYY-MM-DD."
    }
  }
  param "threads" {
    type    = number
    default = var.threads
  }
  param "commit_every" {
    enabled = !local.upload
    type    = number
    default = var.commit_every
  }
  param "max_errors" {
    type    = number
    default = var.max_errors
  }
  param "extra" {
    description = "The site's own values, for binds and plug-ins."
    type        = map(any)
    default     = {}
  }

  output "extract" {
    enabled     = local.extract
    format      = var.format
    name        = var::file_name(file, mapping::batch(run, param.business_date, param.extra))
    max_records = var.max_records
    header      = var::header(file, mapping::batch(run, param.business_date, param.extra))
    footer      = var::footer(file, mapping::batch(run, param.business_date, param.extra))
    totals      = var::totals(record)
    empty       = true
  }

  health "level_of_service" {
    extend { point = extension_point.level_of_service }
  }

  map "batch" { body = mapping::batch(run, param.business_date, param.extra) }

  for_each "work" {
    enabled = !local.upload
    rows {
      connection = var.database
      query      = var.select
      params     = step.batch
      key        = var.key
      split      = var.strategy == "thread" ? "range" : "count"
    }
    threads      = param.threads
    commit_every = param.commit_every
    max_errors   = param.max_errors

    map { body = { selectedFields = item, isFirst = local.extract && loop.first, isLast = local.extract && loop.last, batch = step.batch } }
    extend { point = extension_point.process_record }
    write {
      enabled = local.extract
      output  = output.extract
    }
  }
  transfer "files" {
    enabled    = local.extract
    output     = output.extract
    connection = var.folder
  }

  for_each "work" {
    enabled = local.upload
    files {
      connection = var.folder
      glob       = var.glob
      done       = "${item.name}.${run.number}${var.done_suffix}"
      failed     = "${item.name}.${run.number}${var.error_suffix}"
    }
    threads    = param.threads
    max_errors = 1000000 # a rejected file never holds up the others

    map { body = { fileName = item.name, maxErrors = param.max_errors, batch = step.batch } }
    extend { point = extension_point.file_upload }
  }
  fail {
    enabled = local.upload
    when    = step.work.failed > 0
    code    = "file_rejected"
    message = "${step.work.failed} of the files could not be uploaded, and must be mended for a new run; the first was ${step.work.errors[0].message}"
  }
  fail {
    enabled = local.upload && var.file_required
    when    = step.work.done + step.work.dropped == 0
    code    = "no_file"
    message = "no file matches ${var.glob}"
  }

  map { body = { done = step.work.done, failed = step.work.failed, batch = step.batch } }
  map {
    enabled = local.extract
    body    = merge(body, step.files)
  }
  extend { point = extension_point.post_processing }
}

mapping "batch" {
  description = "What every bind, file and plug-in knows of the run."
  params      = ["this", "date", "extra"]
  value       = merge(var.extra, extra, { batch_code = local.code, run_number = this.number, business_date = date })
}

error_policy "job" {
  business {
    map { body = { error = error } }
    extend { point = extension_point.error_post_processing }
  }
  technical {
    map { body = { error = error } }
    extend { point = extension_point.error_post_processing }
  }
}
