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

test "only active mappings count, and each field once" {
  flow = bundle.it.flow.mapping_sync
  mock {
    connection = connection.wacs
    body = {
      mappings = [
        { assetClass = "MAIN", assetFields = [{ gisField = "NAME" }], locationFields = [{ gisField = "STREET" }, { gisField = "NAME" }] },
        { assetClass = "VALVE", status = "Active", assetFields = [{ gisField = "SIZE" }] },
        { assetClass = "PUMP", status = "Inactive" },
      ]
    }
  }
  expect { body = [{ AssetClass = "MAIN", Attributes = "NAME,STREET" }, { AssetClass = "VALVE", Attributes = "SIZE" }] }
}
