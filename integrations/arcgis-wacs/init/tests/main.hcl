test "a Full_sync other than Y or N is refused" {
  flow   = bundle.arcgis_wacs.flow.assets_sync
  params = { Full_sync = "yes" }
  expect {
    error { code = "bad_param" }
  }
}
