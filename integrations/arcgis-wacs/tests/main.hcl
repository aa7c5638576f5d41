connection "dir" "out" { path = "out" }
connection "http" "wacs" { url = "https://wacs.utility.example/mappings" }

bundle "it" {
  source      = "./.."
  dvms        = "dvms"
  servers     = { S1 = "https://gis.utility.example" }
  destination = connection.out
  wacs        = connection.wacs
}

test "a reply with no mappings is an error" {
  flow = bundle.it.flow.mapping_sync
  mock {
    connection = connection.wacs
    body       = { items = [] }
  }
  expect {
    error { code = "no_mappings" }
  }
}

test "a bad param stops the sync" {
  for_each = {
    Full_sync                           = "y"
    Last_incremental_execution_datetime = "2024-13-01 00:00"
    Max_records_per_file                = "-1"
    AssetClasses_to_process             = " , "
  }
  flow   = bundle.it.flow.assets_sync
  params = { (each.key) = each.value }
  expect {
    error { code = "bad_param" }
    check = error.param == each.key
  }
}
