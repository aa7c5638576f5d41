locals {
  # Rows 1 and 2 are there at generation 10. By generation 12, row 1 is gone and row 2 has a new name.
  before = [{ properties = { FID = 1, GLOBALID = "0a", NAME = "Elm" } }, { properties = { FID = 2, GLOBALID = "0b", NAME = "Oak" } }]
  after  = [{ properties = { FID = 2, GLOBALID = "0b", NAME = "Ash" } }]

  info = { objectIdField = "FID", fields = [{ name = "FID" }, { name = "GLOBALID" }, { name = "NAME" }], supportedQueryFormats = "geoJSON" }
}

mapping "service" {
  params = ["generation"]
  value  = { changeTrackingInfo = { layerServerGens = [{ id = 0, minServerGen = 1, serverGen = generation }] } }
}

mapping "actions" {
  params = ["files"]
  value  = [for line in mapping::lines(files) : "${line.action} ${line.properties.GLOBALID}"]
}

test "a full load is followed by the changes since its generation" {
  flow = bundle.it.flow.assets_sync
  send {}
  send { after = "1h" }

  mock {
    step = "info"
    body = local.info
  }
  mock {
    step = "service"
    reply { body = mapping::service(10) }
    reply { body = mapping::service(12) }
  }
  mock {
    step = "listed"
    body = { objectIds = [2, 1] }
  }
  mock {
    when = request.form.returnCountOnly != null
    reply { body = { count = 2 } }
    reply { body = { count = 1 } }
  }
  mock {
    when  = request.form.layerServerGens != null
    check = jsondecode(request.form.layerServerGens)[0].serverGen == 10
    body  = { layerServerGens = [{ id = 0, serverGen = 12 }], edits = [{ id = 0, objectIds = { updates = [2], deletes = [1] } }] }
  }
  mock {
    connection = local.arcgis
    reply { body = { features = local.before } }
    reply { body = { features = local.after } }
  }
  mock {
    connection = connection.out
    reply { check = mapping::actions(request.files) == ["W1IS {0A}", "W1IS {0B}"] }
    reply { check = mapping::actions(request.files) == ["W1UP {0B}", "W1DL {0A}"] }
  }
  expect {
    state = bundle.it.state.progress
    key   = "MAIN"
    check = body.cursor.generation == 12 && body.held == 1
  }
}

test "a layer that is not there is skipped" {
  for_each = {
    "inside an HTTP 200" = { status = 200, body = { error = { code = 400, message = "Invalid URL" } }, code = "arcgis_400" }
    "as an HTTP 404"     = { status = 404, body = "<html/>", code = "http_404" }
  }
  flow = bundle.it.flow.assets_sync
  mock {
    step   = "info"
    status = each.value.status
    body   = each.value.body
  }
  expect {
    error { code = each.value.code }
    parked = false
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
