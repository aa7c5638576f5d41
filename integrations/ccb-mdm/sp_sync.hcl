# SP sync: a service point and its premise go to MDM, which acknowledges them.

variable "sp_sync" {
  description = "Replaces any of the SP sync's mappings and schemas."
  type = object({
    request            = optional(mapping, mapping.sp_request)
    response           = optional(mapping, mapping.sp_response)
    failure            = optional(mapping, mapping.sync_failure)
    request_id         = optional(mapping, mapping.sync_request_id)
    response_id        = optional(mapping, mapping.sync_response_id)
    order_key          = optional(mapping, mapping.sync_entity)
    initiator_request  = optional(schema, schema.ccb_sp_request)
    target_request     = optional(schema, schema.mdm_sp_request)
    target_response    = optional(schema, schema.mdm_sp_response)
    initiator_response = optional(schema, schema.ccb_sp_response)
  })
  default = {}
}

schema "ccb_sp_request" { file = "schemas/ccb-sp-sync-request.xsd" }
schema "mdm_sp_request" { file = "schemas/mdm-sp-sync-request.xsd" }
schema "mdm_sp_response" { file = "schemas/mdm-sp-sync-response.xsd" }
schema "ccb_sp_response" { file = "schemas/ccb-sp-sync-response.xsd" }

mapping "sp_request" {
  params = ["doc"]
  value = mapping::sync_request(
    doc.sendDetails,
    "D1-SP",
    empty(doc.sendDetails.initialSnapshot) ? null : mapping::service_point(doc.sendDetails.initialSnapshot),
    mapping::service_point(doc.sendDetails.finalSnapshot),
  )
}

mapping "service_point" {
  params = ["snapshot"]
  value = {
    externalId       = required(snapshot.spInfo.spId)
    servicePointType = required(snapshot.spInfo.spType)
    status           = required(snapshot.spInfo.spStatus)
    sourceStatus     = snapshot.spInfo.spSourceStatus
    division         = dvm.cis_division[required(snapshot.premiseInfo.cisDivision)].OUMDM_CISDivision
    startDate        = snapshot.spInfo.installDate
    stopDate         = snapshot.spInfo.abolishDate
    measurementCycle = empty(snapshot.spInfo.meterReadCycle) ? null : {
      cycle         = snapshot.spInfo.meterReadCycle
      route         = snapshot.spInfo.meterReadRoute
      routeSequence = snapshot.spInfo.meterReadSequence
    }
    location = {
      externalPremiseId = required(snapshot.premiseInfo.premiseId)
      premiseType       = snapshot.premiseInfo.premiseType
      timeZone          = snapshot.premiseInfo.timeZone
      lifeSupport       = snapshot.premiseInfo.lifeSupport
      address           = mapping::address(snapshot.premiseInfo.address)
      latitude          = snapshot.premiseInfo.latitude
      longitude         = snapshot.premiseInfo.longitude
      directions        = snapshot.spInfo.meterLocationDetails
    }
    attribute      = [for c in snapshot.spInfo.characteristic : mapping::attribute(c)]
    customElements = var::custom::sp_request(snapshot)
  }
}

mapping "sp_response" {
  params = ["doc"]
  value  = mapping::sync_response(doc.syncResponse, var::custom::sp_response(doc.syncResponse))
}
