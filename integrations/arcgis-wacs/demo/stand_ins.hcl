locals {
  service = "/arcgis/rest/services/Water/FeatureServer"

  # The hydrants: object id, GlobalID, number, status, longitude and latitude.
  morning = [
    [1, "3f1c9a52-7be0-4d16-9c41-08a5d2e7b301", "H-1001", "In service", -122.41941550, 37.77492950],
    [2, "b84e07d9-15c3-4a8f-b672-e90d4c1fa702", "H-1002", "In service", -122.41802213, 37.77561804],
    [4, "69d2f4e8-c0a7-47b5-83de-5b17a6c09e04", "H-1004", "In service", -122.41655871, 37.77630927],
  ]
  evening = [
    local.morning[0],
    [2, "b84e07d9-15c3-4a8f-b672-e90d4c1fa702", "H-1002", "Leaking", -122.41802213, 37.77561804],
    [5, "0ac85b36-92f1-4e0c-a7d4-61e3f8b2c505", "H-1005", "In service", -122.41649302, 37.77638110],
  ]
}

state "arcgis" { description = "Whether the crew has made its edits." }

flow "crew" {
  set_state {
    state = state.arcgis
    key   = "edited"
    value = true
  }
}

flow "generation" {
  get_state "edited" {
    state = state.arcgis
    key   = "edited"
  }
  map { body = step.edited == true ? 594112 : 594109 }
}

flow "wacs_configuration" {
  receive {
    method          = "GET"
    path            = "/wacs/gisIntegrationConfiguration"
    id              = "mappings"
    allow_anonymous = true
  }
  map {
    format = "json"
    body = {
      mappings = [
        { assetClass = "HYDRANT", status = "ACTIVE", assetFields = [{ gisField = "ASSETID" }, { gisField = "STATUS" }] },
        { assetClass = "STANDPIPE", status = "INACTIVE" },
      ]
    }
  }
}

flow "arcgis_service" {
  receive {
    method          = "GET"
    path            = local.service
    id              = "generations"
    allow_anonymous = true
  }
  param "f" {}
  param "returnUpdates" {}
  call "now" { flow = flow.generation }
  map {
    format = "json"
    body   = { changeTrackingInfo = { layerServerGens = [{ id = 0, minServerGen = 1, serverGen = step.now }] } }
  }
}

flow "arcgis_layer" {
  receive {
    method          = "GET"
    path            = "${local.service}/0"
    id              = "fields"
    allow_anonymous = true
  }
  param "f" {}
  map {
    format = "json"
    body = {
      objectIdField           = "OBJECTID"
      globalIdField           = "GlobalID"
      fields                  = [for name in ["OBJECTID", "GlobalID", "assetid", "status"] : { name = name }]
      supportedQueryFormats   = "JSON, geoJSON"
      supportsAdvancedQueries = true
    }
  }
}

flow "arcgis_query" {
  receive {
    path            = "${local.service}/0/query"
    format          = "text"
    id              = mapping::asked_for(formdecode(body))
    allow_anonymous = true
  }
  call "now" { flow = flow.generation }
  map "form" { body = formdecode(body) }
  map "rows" {
    body = [
      for row in step.now == 594109 ? local.morning : local.evening : row
      if row[0] > try(regex("OBJECTID > (\\d+)", step.form.where)[0], 0) && (step.form.objectIds == null || contains(split(",", step.form.objectIds), row[0]))
    ]
  }
  map {
    format = "json"
    body = step.form.returnCountOnly != null ? { count = length(step.rows) } : step.form.returnIdsOnly != null ? { objectIds = [for row in step.rows : row[0]] } : {
      type = "FeatureCollection"
      features = [
        for row in step.rows : {
          geometry   = { type = "Point", coordinates = slice(row, 4) }
          properties = { OBJECTID = row[0], GlobalID = row[1], assetid = row[2], status = row[3] }
        }
      ]
    }
  }
}

mapping "asked_for" {
  params = ["form"]
  value = (
    form.returnCountOnly != null ? "count" :
    form.objectIds != null ? "features ${form.objectIds}" :
    "${form.returnIdsOnly != null ? "ids" : "features"} ${try("after ${regex("OBJECTID > (\\d+)", form.where)[0]}", "from the start")}"
  )
}

flow "arcgis_changes" {
  receive {
    path            = "${local.service}/extractChanges"
    format          = "text"
    id              = "since ${jsondecode(formdecode(body).layerServerGens)[0].serverGen}"
    allow_anonymous = true
  }
  call "now" { flow = flow.generation }
  map {
    format = "json"
    body = {
      layerServerGens = [{ id = 0, serverGen = step.now }]
      edits           = jsondecode(formdecode(body).layerServerGens)[0].serverGen < step.now ? [{ id = 0, objectIds = { adds = [5], updates = [2], deletes = [4] } }] : []
    }
  }
}
