bundle "ccb_mdm" {
  source = "builtin:ccb-mdm"
  dvms   = "../../../../dvms/ccb-mdm"
}

flow "nightly" {
  map { body = 1 }
}
