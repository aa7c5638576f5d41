flow "notify" {
  name         = "OUTL-BA-COMMON_NOTIF_HNDLR"
  description  = "Mails an error or a completion, if its flag is set."
  error_policy = error_policy.unsent

  param "about" { type = string } # error or completion
  param "subject" { type = string }
  param "lines" { type = list(string) }

  filter { keep = param.about == "error" ? var.mail_errors : var.mail_completions }
  email {
    connection = var.mail
    to         = var.mail_to
    subject    = "ArcGIS to WACS: ${param.subject}"
    text       = join("\n", param.lines)
  }
}

error_policy "unsent" {
  description = "A mail that cannot be sent holds up no asset."
  retry {
    attempts = var.retry.attempts
    backoff  = var.retry.backoff
  }
  business {
    log { message = "a mail was not sent: ${error.message}" }
  }
  technical {
    log { message = "a mail was not sent: ${error.message}" }
  }
}

locals {
  # Whose policy it is, and the subject of its mail. A class's flows have its row as their body.
  failures = {
    mapping_sync = "the mapping sync failed"
    assets_sync  = "the asset sync failed"
    class        = "failed"
  }
}

error_policy "report" {
  for_each    = local.failures
  description = "Logs and mails any error."
  retry {
    attempts = var.retry.attempts
    backoff  = var.retry.backoff
  }
  business {
    call {
      flow   = flow.report
      params = { problem = error, what = each.value }
    }
  }
  technical {
    call {
      flow   = flow.report
      params = { problem = error, what = each.value }
    }
  }
}

error_policy "misconfigured" {
  description = "Logs and mails what is wrong with a class's row. A server that is down is left to the caller."
  retry {
    attempts = var.retry.attempts
    backoff  = var.retry.backoff
  }
  business {
    call {
      flow   = flow.report
      params = { problem = error, what = "is misconfigured, and was skipped" }
    }
  }
}

flow "report" {
  description = "Logs and mails an error, which is about a class if the body is its row."
  param "problem" {}
  param "what" { type = string }

  map "subject" { body = join(" ", compact([try(body.AssetClass, null), param.what])) }
  log {
    level   = "error"
    message = step.subject
    fields  = { code = param.problem.code, error = param.problem.message }
  }
  call "mail" {
    flow = flow.notify
    params = {
      about   = "error"
      subject = step.subject
      lines   = [param.problem.message, "", "Code: ${param.problem.code}"]
    }
  }
}

flow "completed" {
  description = "Logs and mails what a load of a class delivered, and the assets that it had to refuse."
  param "class" { type = string }
  param "load" { type = string }

  log {
    message = "${param.class}: ${param.load} load delivered"
    fields  = { records = sum(body.files[*].records), files = length(body.files), refused = body.refused }
  }
  call "completion" {
    flow = flow.notify
    params = {
      about   = "completion"
      subject = "${param.class}: ${param.load} load complete"
      lines = concat(
        ["Records: ${sum(body.files[*].records)}", "Files: ${length(body.files)}"],
        [for f in body.files : "  ${f.name}: ${f.records}"],
      )
    }
  }
  switch {
    case {
      when = body.refused > 0
      call "refusals" {
        flow = flow.notify
        params = {
          about   = "error"
          subject = "${param.class}: WACS cannot take ${body.refused} of its assets as they are"
          lines   = concat(body.reasons, ["", "weir errors list shows them all."])
        }
      }
    }
    default {}
  }
}
