flow "layer" {
  description  = "Checks the row that is the body against its server, and gives what the other flows need to know of its layer."
  error_policy = error_policy.report["row"]

  map "place" { body = mapping::place(body) }
  fail {
    when    = !contains(keys(var.servers), step.place.server)
    code    = "unknown_server"
    message = "Its ServerId is ${step.place.server}, but the servers are ${join(", ", keys(var.servers))}."
  }
  fail {
    when    = step.place.id == null
    code    = "bad_relative_uri"
    message = "Its RelativeURI must be a layer's path, such as /arcgis/rest/services/Water/FeatureServer/0, but it is \"${body.RelativeURI}\"."
  }
  map "query" { body = merge(formdecode(step.place.query), { f = null }) }

  http "info" {
    connection = connection.arcgis[step.place.server]
    method     = "GET"
    path       = "${step.place.service}/${step.place.id}"
    query      = merge(step.query, { f = "json" })
    error {
      when  = response.status == 404
      class = "business"
    }
  }
  http "service" {
    connection = connection.arcgis[step.place.server]
    method     = "GET"
    path       = step.place.service
    query      = merge(step.query, { f = "json", returnUpdates = true })
  }

  # Servers spell one field in several ways, and refuse all but their own.
  map "spelling" { body = { for f in step.info.fields : upper(f.name) => f.name } }
  map "oid" { body = coalesce(step.info.objectIdField, mapping::field_of_type(step.info, "esriFieldTypeOID")) }
  map "global_id" { body = coalesce(step.info.globalIdField, mapping::field_of_type(step.info, "esriFieldTypeGlobalID"), step.spelling.GLOBALID) }
  map "attributes" {
    body = [
      for name in contains(["", "*"], trimspace(body.Attributes)) ? [for f in step.info.fields : f.name if f.type != "esriFieldTypeGeometry"] : mapping::names(body.Attributes) :
      name if upper(name) != "GLOBALID"
    ]
  }
  fail {
    when    = step.oid == null || step.global_id == null
    code    = "no_identity"
    message = "Its layer has no ${step.oid == null ? "object id" : "GlobalID"} field, so its assets cannot be told apart."
  }
  map "unknown" { body = [for name in step.attributes : name if step.spelling[upper(name)] == null] }
  fail {
    when    = !empty(step.unknown)
    code    = "unknown_attribute"
    message = "Its layer has no field ${join(", ", step.unknown)}. It has ${join(", ", values(step.spelling))}."
  }

  map "tracking" { body = one([for g in step.service.changeTrackingInfo.layerServerGens : g if g.id == step.place.id]) }
  map {
    body = merge(step.place, {
      class     = body.AssetClass
      path      = "${step.place.service}/${step.place.id}"
      query     = step.query
      where     = coalesce(trimspace(body.Query), "1=1")
      oid       = step.oid
      global_id = step.global_id
      fields    = { for name in step.attributes : name => step.spelling[upper(name)] }
      classes   = [for row in dvm.asset_class : row.AssetClass if mapping::place(row) == step.place]

      geojson         = strcontains(lower(coalesce(step.info.supportedQueryFormats, "json")), "geojson")
      orders          = try(step.info.advancedQueryCapabilities.supportsOrderBy, step.info.supportsAdvancedQueries, false)
      limits          = try(step.info.advancedQueryCapabilities.supportsPagination, false)
      unknown_zone    = step.info.datesInUnknownTimezone == true || step.info.datesInUnknownTimeZone == true
      changes_as_rows = step.service.extractChangesCapabilities.supportsReturnFeature == true || step.service.extractChangesCapabilities.supportsFeatureReturn == true

      generation        = step.tracking.serverGen
      oldest_generation = try(step.tracking.minServerGen, 0)
      settings          = sha256(jsonencode([body, var.servers[step.place.server], var.wkid, var.global_id]))
    })
  }
  # A Query that the server cannot read is a mistake in the row too.
  call "count" {
    flow   = flow.count
    params = { layer = body }
  }
  map { body = merge(body, { count = step.count }) }
}

mapping "place" {
  description = "Where a row's layer is: its server and, if RelativeURI is a layer's path, its service, id and query."
  params      = ["row"]
  value = merge(
    { server = coalesce(trimspace(row.ServerId), "S1") },
    try(regex("^(?P<service>/[^?#]+)/(?P<id>[0-9]+)/?(\\?(?P<query>.*))?$", trimspace(row.RelativeURI)), {}),
  )
}

mapping "field_of_type" {
  params = ["info", "type"]
  value  = element([for f in info.fields : f.name if f.type == type], 0)
}
