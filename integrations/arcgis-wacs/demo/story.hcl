mapping "lines" {
  params = ["file"]
  value  = [for text in compact(split("\n", file)) : jsondecode(text)]
}

mapping "shown" {
  params = ["file"]
  value = [
    for line in mapping::lines(file) :
    join(" ", compact([line.action, line.properties.GLOBALID, line.properties.ASSETID, line.properties.STATUS]))
  ]
}

demo "arcgis_wacs" {
  title = "Esri ArcGIS to Work and Asset Cloud Service (WACS)"
  say   = <<-END
    ArcGIS knows where the assets are, WACS plans the work on them, and weir keeps WACS up to date with files.
    Each marked line is one request that a stand-in answered.
  END

  scene "WACS says which classes it wants" {
    say = "The mapping sync replaces the sample row with WACS's active classes. Someone then says which layer holds the hydrants."
    run_job { flow = bundle.arcgis_wacs.flow.mapping_sync }
    show {
      text  = [for row in bundle.arcgis_wacs.dvm.asset_class : "${row.AssetClass}: ${row.Attributes}"]
      check = [for row in bundle.arcgis_wacs.dvm.asset_class : row.AssetClass] == ["HYDRANT"]
    }
    set_row {
      dvm = bundle.arcgis_wacs.dvm.asset_class
      row = { AssetClass = "HYDRANT", RelativeURI = "${local.service}/0" }
    }
  }

  scene "The first sync sends every hydrant" {
    say = "A class with no cursor gets a full load. It is paged by object id, and held to the server's own count."
    run_job { flow = bundle.arcgis_wacs.flow.assets_sync }
    show {
      file  = "to-wacs/*.geojsonl"
      text  = mapping::shown(body)
      check = mapping::lines(body)[*].action == ["W1IS", "W1IS", "W1IS"]
    }
  }

  scene "The next sends only what changed" {
    say = "A crew finds one hydrant leaking, and replaces another. ArcGIS no longer knows the GlobalID of the old one, but weir does."
    run_job { flow = flow.crew }
    run_job { flow = bundle.arcgis_wacs.flow.assets_sync }
    show {
      file  = "to-wacs/*.geojsonl"
      count = 2
      text  = mapping::shown(body)
      check = contains(["W1IS W1IS W1IS", "W1UP W1IS W1DL"], join(" ", mapping::lines(body)[*].action))
    }
  }

  outro = "To start a site of your own: weir init arcgis-wacs DIR"
}
