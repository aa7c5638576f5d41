variable "notify" {
  description = "The NotificationFlag properties, and INTEGRATION_ERR_LOOKUP for all ten flows. `weir notify set` changes one flow's."
  type = object({
    business_errors  = optional(bool, false)
    technical_errors = optional(bool, false)

    connection  = optional(connection) # with none, mails go to the log
    to          = optional(list(string))
    admin       = optional(list(string))
    console_url = optional(string)

    content        = optional(string, "generic")
    count          = optional(number, 100)
    interval       = optional(string, "5m")
    attach         = optional(bool, false)
    attachment_dir = optional(string)
    halt           = optional(bool, false)
    assignee       = optional(string)
    purge_after    = optional(string, "never")
    archive_dir    = optional(string)
  })
  default = {}
}

notification "errors" {
  flows   = flatten([for point in [bundle.sp_sync, bundle.sa_sync, bundle.batch_bd, bundle.online_bd, bundle.repl_read] : values(point.flow)])
  classes = compact([var.notify.business_errors ? "business" : null, var.notify.technical_errors ? "technical" : null])

  connection     = var.notify.connection
  to             = var.notify.to
  admin          = var.notify.admin
  console_url    = var.notify.console_url
  content        = var.notify.content
  count          = var.notify.count
  interval       = var.notify.interval
  attach         = var.notify.attach
  attachment_dir = var.notify.attachment_dir
  halt           = var.notify.halt
  assignee       = var.notify.assignee
  purge_after    = var.notify.purge_after
  archive_dir    = var.notify.archive_dir
}
