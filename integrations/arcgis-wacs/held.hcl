# A deleted row can no longer be asked for its GlobalID, so each asset that is sent is held.
# A load first releases all that may have changed, and holds again what it finds. The rest is gone.

state "held" {
  description = "By class and thousand of object ids: the [object id, GlobalID] of each asset sent."
}

state "released" {
  description = "By the same keys, during a load: the GlobalIDs that it has yet to find."
}

flow "release" {
  description = "Releases the assets that have changed, and counts them. With no changes given, it releases all."
  param "class" { type = string }
  param "changes" {}

  filter { keep = param.changes == null || !empty(param.changes.touched) }
  for_each "groups" {
    keys {
      state  = state.held
      prefix = param.class
    }
    collect = length(body)

    map { body = param.changes == null ? item.value : [for ids in item.value : ids if mapping::is_among(ids, param.changes.touched)] }
    filter { keep = !empty(body) }
    set_state {
      state = state.released
      key   = item.key
      value = compact(body[*][1])
    }
    set_state {
      state = state.held
      key   = item.key
      value = param.changes == null ? null : coalesce(setsubtract(item.value, body))
    }
    filter { keep = param.changes != null } # a full load counts afresh
  }
  map { body = sum(step.groups.results) }
}

mapping "is_among" {
  description = "Whether either id of an asset is among some. A server names a deleted row by one or the other."
  params      = ["ids", "set"]
  value       = lookup(set, ids[0], false) || lookup(set, ids[1], false)
}

flow "hold" {
  description = "Holds the assets that are the body."
  param "class" { type = string }

  for_each {
    in = { for a in body : floor(a.oid, -3) => [a.oid, a.global_id]... }
    map "key" { body = [param.class, floor(item[0][0], -3)] }
    get_state "others" {
      state = state.held
      key   = step.key
    }
    set_state {
      state = state.held
      key   = step.key
      value = concat(step.others, item)
    }
  }
}

flow "gone" {
  description = "Gives the GlobalIDs that were released, or are given, and that no class of the layer now holds."
  param "layer" {}
  param "also" {}

  for_each "missing" {
    keys {
      state  = state.released
      prefix = param.layer.class
    }
    collect = body

    set_state {
      state = state.released
      key   = item.key
      value = null
    }
    get_state "held" {
      state = state.held
      key   = item.key
    }
    map { body = setsubtract(item.value, step.held[*][1]) }
    filter { keep = !empty(body) }
  }
  map { body = setunion(param.also, flatten(step.missing.results)) }
  filter { keep = !empty(body) }

  # An asset may only have a new object id, or have moved to another class.
  map "is_missing" { body = mapping::set(body) }
  for_each "classes" {
    in      = param.layer.classes
    collect = body
    for_each "found" {
      keys {
        state  = state.held
        prefix = item
      }
      collect = body
      map { body = [for id in item.value[*][1] : id if lookup(step.is_missing, id, false)] }
      filter { keep = !empty(body) }
    }
    map { body = step.found.results }
  }
  map { body = setsubtract(body, flatten(step.classes.results)) }
}
