# No offset, page size or exceededTransferLimit is relied on: servers get each of them wrong.
#
# A pager is where the reading stands. It is null at the end, and else `by` says what comes next:
#
#   key     the rows after the last object id read, in order, for as long as the server gives such rows
#   list    the object ids that remain, which are none if paging by key reached the end
#   ids     those rows, a batch at a time; what a reply leaves out is asked for again

mapping "pager" {
  description = "The pager for some object ids or, with null, for the whole layer."
  params      = ["layer", "ids"]
  value       = ids != null ? { by = "ids", ids = ids, size = var.batch_size } : { by = layer.orders ? "key" : "list", size = var.page_size }
}

flow "next_page" {
  description = "Takes a pager, and gives some features and the next pager."
  param "layer" {}

  switch {
    case {
      when = body.by == "key"
      call "page" {
        flow   = flow.query
        params = { layer = param.layer, after = body.after, size = body.size }
      }
      map {
        body = empty(step.page.oids) || !mapping::rises(concat(tolist(body.after), step.page.oids)) ? { pager = merge(body, { by = "list" }) } : {
          features = step.page.features
          pager    = { by = "key", after = element(step.page.oids, -1), size = mapping::grown(step.page.size, var.page_size) }
        }
      }
    }

    case {
      when = body.by == "list"
      http "listed" {
        connection = connection.arcgis[param.layer.server]
        path       = "${param.layer.path}/query"
        query      = param.layer.query
        form       = merge(mapping::selection(param.layer, body.after), { returnIdsOnly = true })
        error {
          when    = response.status == 200 && response.body.error == null && !contains(keys(response.body), "objectIds")
          code    = "bad_reply"
          message = "it lists no objectIds"
        }
      }
      map { body = { pager = mapping::pager(param.layer, sort(distinct(step.listed.objectIds))) } }
    }

    case {
      when = !empty(body.batch)
      call "page" {
        flow   = flow.query
        params = { layer = param.layer, ids = body.batch, size = body.size }
      }
      fail {
        when    = length(setintersection(step.page.oids, body.batch)) != length(step.page.oids)
        code    = "bad_reply"
        message = "The server gave rows other than those that it was asked for, or one of them twice."
      }
      map {
        body = {
          features = step.page.features
          pager = merge(body, {
            # Only an empty reply shows that the rows asked for are no longer there.
            batch = setsubtract(body.batch, coalesce(step.page.oids, slice(body.batch, 0, step.page.size)))
            size  = mapping::grown(step.page.size, var.batch_size)
          })
        }
      }
    }

    default {
      map { body = { pager = empty(body.ids) ? null : merge(body, { batch = slice(body.ids, 0, body.size), ids = slice(body.ids, body.size) }) } }
    }
  }
}

mapping "rises" {
  params = ["numbers"]
  value  = alltrue([for i, n in slice(numbers, 1) : numbers[i] < n])
}

mapping "selection" {
  description = "The form that selects a class's rows, or those after an object id."
  params      = ["layer", "after"]
  value = {
    f                          = "json"
    where                      = after == null ? layer.where : "(${layer.where}) AND ${layer.oid} > ${after}"
    timeReferenceUnknownClient = layer.unknown_zone ? true : null
  }
}

mapping "shrunk" {
  description = "A server may fail on a page that is too large for it, so each attempt asks for a quarter as much."
  params      = ["size", "attempt"]
  value       = ceil(size / pow(4, attempt - 1))
}

mapping "grown" {
  description = "After a page that came, the next may be a tenth larger."
  params      = ["size", "most"]
  value       = min(ceil(size * 1.1), most)
}

flow "query" {
  description = "Gives up to `size` features, as GeoJSON, and their object ids: those after one, or those among some."
  param "layer" {}
  param "size" { type = number }
  param "after" { default = null }
  param "ids" { default = null }

  http {
    connection = connection.arcgis[param.layer.server]
    path       = "${param.layer.path}/query"
    query      = param.layer.query
    form = merge(
      mapping::selection(param.layer, param.after),
      {
        f              = param.layer.geojson ? "geojson" : "json"
        outFields      = join(",", setunion([param.layer.oid, param.layer.global_id], values(param.layer.fields)))
        outSR          = var.wkid
        returnGeometry = true
      },
      param.ids != null ?
      { objectIds = join(",", slice(param.ids, 0, mapping::shrunk(param.size, message.attempt))) } :
      { orderByFields = "${param.layer.oid} ASC", resultRecordCount = param.layer.limits ? mapping::shrunk(param.size, message.attempt) : null },
    )
    result = { features = response.body.features, size = mapping::shrunk(param.size, message.attempt) }

    error {
      when    = response.status == 200 && response.body != null && response.body.error == null && response.body.features == null
      code    = "bad_reply"
      message = "it holds no features"
    }
    error {
      when    = param.ids != null && empty(response.body.features) && try(response.body.exceededTransferLimit, response.body.properties.exceededTransferLimit)
      code    = "no_progress"
      message = "it says that rows remain, but gives none"
    }
  }
  map "features" {
    body = param.layer.geojson ? body.features : [for f in body.features : { properties = f.attributes, geometry = mapping::from_esri(f.geometry) }]
  }
  map { body = { features = step.features, oids = [for f in step.features : mapping::oid(f, param.layer)], size = body.size } }
}

flow "count" {
  description = "Counts a class's rows."
  param "layer" {}

  http {
    connection = connection.arcgis[param.layer.server]
    path       = "${param.layer.path}/query"
    query      = param.layer.query
    form       = merge(mapping::selection(param.layer, null), { returnCountOnly = true })
    result     = response.body.count
    error {
      when  = response.body.error.code == 400 && param.layer.where == "1=1" # with no Query, the row is not to blame
      class = "technical"
    }
    error {
      when    = response.status == 200 && response.body != null && response.body.error == null && response.body.count == null
      code    = "bad_reply"
      message = "it holds no count"
    }
  }
}
