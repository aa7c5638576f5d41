locals {
  line      = [[1.10, 2], [3, 4]]
  clockwise = [[0, 0], [0, 9], [9, 9], [0, 0]]
  outer     = reverse(local.clockwise)
  hole      = [[1, 3], [4, 8], [1, 8], [1, 3]]

  # What the server gives, as GeoJSON or as Esri's JSON, and what WACS gets or why it gets none.
  shapes = {
    "a point with a height"  = { geojson = { type = "Point", coordinates = [1, 2, 3] }, sent = { type = "Point", coordinates = [1, 2, 3] } }
    "no shape"               = { geojson = null }
    "an empty shape"         = { geojson = { type = "Polygon", coordinates = [] } }
    "one part of a multiple" = { geojson = { type = "MultiPolygon", coordinates = [[local.outer]] }, sent = { type = "Polygon", coordinates = [local.outer] } }
    "two parts"              = { geojson = { type = "MultiLineString", coordinates = [local.line, local.line] }, fault = "is a MultiLineString" }
    "a collection"           = { geojson = { type = "GeometryCollection", geometries = [{}] }, fault = "is a GeometryCollection" }
    "not a number"           = { geojson = { type = "LineString", coordinates = [[1, 2], [3, "NaN"]] }, fault = "has a coordinate that is no number" }
    "a line of one point"    = { geojson = { type = "LineString", coordinates = [[1, 2]] }, fault = "is a line of one point" }
    "an open ring"           = { geojson = { type = "Polygon", coordinates = [concat(local.line, local.line)] }, fault = "has a ring that is open" }

    "Esri's point"          = { esri = { x = 0, y = 2, z = 3 }, sent = { type = "Point", coordinates = [0, 2, 3] } }
    "Esri's empty point"    = { esri = { x = null } }
    "Esri's path"           = { esri = { paths = [local.line] }, sent = { type = "LineString", coordinates = local.line } }
    "Esri's ring with hole" = { esri = { rings = [local.clockwise, local.hole] }, sent = { type = "Polygon", coordinates = [local.outer, reverse(local.hole)] } }
    "Esri's two rings"      = { esri = { rings = [local.clockwise, local.clockwise] }, fault = "is a MultiPolygon" }
    "Esri's curve"          = { esri = { curvePaths = [local.line] }, fault = "is a curve" }
  }

  attributes = { FID = 7, GLOBALID = "0a-1b", Name = "Elm Street" }
}

test "a shape" {
  for_each = local.shapes
  flow     = bundle.it.flow.assets_sync

  mock {
    step = "info"
    body = {
      objectIdField         = "FID"
      fields                = [for name in keys(local.attributes) : { name = name }]
      supportedQueryFormats = lookup(each.value, "esri") == null ? "JSON,geoJSON" : "JSON"
    }
  }
  mock {
    step = "service"
    body = {}
  }
  mock {
    connection = local.arcgis
    body = {
      count     = 1
      objectIds = [7]
      features = [
        request.form.f == "geojson" ?
        { properties = local.attributes, geometry = lookup(each.value, "geojson") } :
        { attributes = local.attributes, geometry = lookup(each.value, "esri") }
      ]
    }
  }
  mock {
    connection = connection.out
    check = jsondecode(one(request.files).content) == merge(
      lookup(each.value, "sent") == null ? {} : { geometry = lookup(each.value, "sent") },
      { properties = { GLOBALID = "{0A-1B}", NAME = "Elm Street" }, assetClass = "MAIN", action = "W1IS" },
    )
  }
  expect {
    enabled = lookup(each.value, "fault") != null
    error { code = "bad_shape" }
    check = strcontains(error.message, lookup(each.value, "fault"))
  }
}
