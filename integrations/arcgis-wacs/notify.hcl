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

error_policy "report" {
  description = "Logs and mails any error. A class's flows have its row as their body."
  for_each = {
    mapping_sync = "the mapping sync failed"
    assets_sync  = "the asset sync failed"
    class        = "failed"
    row          = "is misconfigured, and was skipped"
  }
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
    enabled = each.key != "row" # a server that is down is no fault of a row
    call {
      flow   = flow.report
      params = { problem = error, what = each.value }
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
  description = "Logs and mails what the load that is the body has delivered, and the assets that it had to refuse."
  param "class" { type = string }
  param "files" {}

  map "records" { body = sum(param.files[*].records) }
  log {
    message = "${param.class}: ${body.kind} load delivered"
    fields  = { records = step.records, files = length(param.files), refused = body.refused }
  }
  call "completion" {
    flow = flow.notify
    params = {
      about   = "completion"
      subject = "${param.class}: ${body.kind} load complete"
      lines   = concat(["Records: ${step.records}", "Files: ${length(param.files)}"], [for f in param.files : "  ${f.name}: ${f.records}"])
    }
  }
  if {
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
}
