# Customer Care and Billing (CC&B) to Meter Data Management (MDM): five integration
# points, each one use of ./point. Their mappings are in the files named after them.

bundle "sp_sync" {
  source   = "./point"
  name     = "SPSync"
  parts    = var.sp_sync
  settings = local.settings
}

bundle "sa_sync" {
  source   = "./point"
  name     = "SASync"
  parts    = var.sa_sync
  settings = local.settings
}

bundle "batch_bd" {
  source   = "./point"
  name     = "BatchBD"
  parts    = var.bill_determinants
  settings = local.settings
}

bundle "online_bd" {
  source   = "./point"
  name     = "OnlineBD"
  parts    = var.bill_determinants
  settings = local.settings
}

bundle "repl_read" {
  source    = "./point"
  name      = "ReplRead"
  initiator = "OUMDM"
  target    = "OUCCB"
  parts     = var.repl_read
  settings  = local.settings
}

locals {
  settings = {
    audit_level       = var.audit_level
    retry             = var.retry
    validate_messages = var.validate_messages
  }

  ccb_namespace = "urn:weir:ccb-mdm:ccb"
  mdm_namespace = "urn:weir:ccb-mdm:mdm"
}
