bundle "ccb_mdm" { source = "builtin:ccb-mdm" }

flow "nightly" {
  map { body = 1 }
}
