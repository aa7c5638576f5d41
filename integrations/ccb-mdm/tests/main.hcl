# The bundle as it ships. The sites in strict, unchecked and customised set its variables.

bundle "ccb_mdm" {
  source = ".."
  dvms   = "../../../dvms/ccb-mdm"
}

bundle "make" { source = "./make" }

locals {
  sp    = bundle.ccb_mdm.sp_sync
  sa    = bundle.ccb_mdm.sa_sync
  reads = bundle.ccb_mdm.repl_read
  syncs = { sp_sync = local.sp, sa_sync = local.sa }
  bds   = { batch_bd = bundle.ccb_mdm.batch_bd, online_bd = bundle.ccb_mdm.online_bd }

  repeats    = { none = 0, one = 1, many = 3 }
  bd_repeats = merge([for name, point in local.bds : { for word, n in local.repeats : "${name}.${word}" => { point = point, n = n } }]...)
}
