locals {
  brace = var.global_id.braces ? { open = "{", close = "}" } : { open = "", close = "" }
}

mapping "global_id" {
  description = "A GlobalID in WACS's one spelling, or null. Servers write it with and without braces, in either case."
  params      = ["id"]
  value       = empty(id) ? null : "${local.brace.open}${var.global_id.upper ? upper(trim(id, "{}")) : lower(trim(id, "{}"))}${local.brace.close}"
}

mapping "oid" {
  params = ["feature", "layer"]
  value  = required(try(feature.properties[layer.oid], feature.id))
}

mapping "asset" {
  description = "A feature with its ids, and with why WACS cannot take its shape, if it cannot."
  params      = ["feature", "shape", "layer"]
  value = {
    oid        = mapping::oid(feature, layer)
    global_id  = mapping::global_id(feature.properties[layer.global_id])
    properties = feature.properties
    shape      = shape
    fault      = shape == null ? null : mapping::fault(shape.type, shape.coordinates)
  }
}

mapping "line" {
  description = "An asset as WACS reads it. One whose shape WACS cannot take goes without it."
  params      = ["asset", "layer", "updated"]
  value = merge(
    asset.shape == null || asset.fault != null ? {} : { geometry = asset.shape },
    {
      properties = merge({ GLOBALID = asset.global_id }, { for name, field in layer.fields : name => asset.properties[field] })
      assetClass = layer.class
      action     = lookup(updated, asset.oid, false) ? "W1UP" : "W1IS"
    },
  )
}

mapping "deletion" {
  params = ["global_id", "layer"]
  value  = { properties = { GLOBALID = global_id }, assetClass = layer.class, action = "W1DL" }
}

mapping "refusal" {
  params = ["asset", "layer"]
  value = (
    asset.global_id == null ? "${layer.class} with ${layer.oid} ${asset.oid} has no GlobalID, and was not sent." :
    "${layer.class} ${asset.global_id} was sent without its shape, which ${asset.fault}."
  )
}

mapping "shape" {
  description = "A GeoJSON geometry, as a single shape if it has one part, or null if it is empty."
  params      = ["g"]
  value = (
    empty(g.coordinates) && empty(g.geometries) ? null :
    startswith(g.type, "Multi") && length(g.coordinates) == 1 ? { type = trimprefix(g.type, "Multi"), coordinates = g.coordinates[0] } :
    { type = g.type, coordinates = g.coordinates }
  )
}

mapping "fault" {
  description = "Why WACS cannot take a shape, or null if it can."
  params      = ["type", "coordinates"]
  value = (
    type != "Point" && type != "LineString" && type != "Polygon" ? "is a ${type}" :
    !mapping::is_numeric(type == "Point" ? [coordinates] : type == "LineString" ? coordinates : concat(coordinates...)) ? "has a coordinate that is no number" :
    type == "LineString" && length(coordinates) < 2 ? "is a line of one point" :
    type == "Polygon" && anytrue([for ring in coordinates : length(ring) < 4 || ring[0] != element(ring, -1)]) ? "has a ring that is open or too short" :
    null
  )
}

mapping "is_numeric" {
  params = ["positions"]
  value  = empty([for p in positions : p if typeof(p[0]) != "number" || typeof(p[1]) != "number"])
}

mapping "from_esri" {
  description = "A geometry in Esri's JSON as GeoJSON, for servers that write none. Esri's outer rings run clockwise, and GeoJSON's the other way."
  params      = ["g"]
  value = (
    g.x != null ? { type = "Point", coordinates = compact([g.x, coalesce(g.y, "NaN"), g.z]) } :
    g.points != null ? { type = "MultiPoint", coordinates = g.points } :
    g.paths != null ? { type = "MultiLineString", coordinates = g.paths } :
    g.curvePaths != null || g.curveRings != null ? { type = "curve", coordinates = coalesce(g.curvePaths, g.curveRings) } :
    length(g.rings) > 1 && anytrue([for ring in slice(g.rings, 1) : mapping::is_clockwise(ring)]) ? { type = "MultiPolygon", coordinates = [for ring in g.rings : [ring]] } :
    { type = "Polygon", coordinates = [for ring in g.rings : reverse(ring)] }
  )
}

mapping "is_clockwise" {
  params = ["ring"]
  value  = try(sum([for i, p in slice(ring, 1) : (p[0] - ring[i][0]) * (p[1] + ring[i][1])]) > 0, false)
}
