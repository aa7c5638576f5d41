# SA sync: a service agreement with its account, person and service points goes to MDM.

variable "sa_sync" {
  description = "Replaces any of the SA sync's mappings and schemas."
  type = object({
    request            = optional(mapping, mapping.sa_request)
    response           = optional(mapping, mapping.sa_response)
    failure            = optional(mapping, mapping.sync_failure)
    request_id         = optional(mapping, mapping.sync_request_id)
    response_id        = optional(mapping, mapping.sync_response_id)
    order_key          = optional(mapping, mapping.sync_entity)
    initiator_request  = optional(schema, schema.ccb_sa_request)
    target_request     = optional(schema, schema.mdm_sa_request)
    target_response    = optional(schema, schema.mdm_sa_response)
    initiator_response = optional(schema, schema.ccb_sa_response)
  })
  default = {}
}

schema "ccb_sa_request" { file = "schemas/ccb-sa-sync-request.xsd" }
schema "mdm_sa_request" { file = "schemas/mdm-sa-sync-request.xsd" }
schema "mdm_sa_response" { file = "schemas/mdm-sa-sync-response.xsd" }
schema "ccb_sa_response" { file = "schemas/ccb-sa-sync-response.xsd" }

mapping "sa_request" {
  params = ["doc"]
  value = mapping::sync_request(
    doc.sendDetails,
    "D1-US",
    empty(doc.sendDetails.initialSnapshot) ? null : mapping::usage_subscription(doc.sendDetails.initialSnapshot),
    mapping::usage_subscription(doc.sendDetails.finalSnapshot),
  )
}

mapping "usage_subscription" {
  params = ["snapshot"]
  value = {
    externalId       = required(snapshot.saInfo.saId)
    division         = dvm.cis_division[required(snapshot.saInfo.cisDivision)].OUMDM_CISDivision
    subscriptionType = dvm.sa_type[required(snapshot.saInfo.saType)].OUMDM_SAType
    status           = dvm.sa_status[required(snapshot.saInfo.saStatus)].OUMDM_SAStatus
    startDate        = required(snapshot.saInfo.startDate)
    stopDate         = snapshot.saInfo.endDate
    sic              = dvm.sic[snapshot.saInfo.sicCode].OUMDM_SIC
    account = {
      externalId    = required(snapshot.accountInfo.accountId)
      customerClass = snapshot.accountInfo.customerClass
      billCycle     = snapshot.accountInfo.billCycle
    }
    contact = mapping::contact(snapshot.personInfo)
    rate = [for rate in snapshot.saInfo.rateHistory : {
      startDate    = required(rate.effectiveDate)
      rateSchedule = dvm.rate_info[required(rate.rateSchedule)].OUMDM_RateSchedule
      rateCode     = coalesce(dvm.rate_info[rate.rateSchedule].OUMDM_RateCode)
      rateFormCode = coalesce(dvm.rate_info[rate.rateSchedule].OUMDM_RateFormCode)
      jurisdiction = coalesce(dvm.rate_info[rate.rateSchedule].OUMDM_Jurisdiction)
    }]
    servicePoint = [for link in snapshot.saInfo.saSp : {
      externalId    = required(link.spId)
      startDateTime = required(link.startDateTime)
      stopDateTime  = link.stopDateTime
      usage         = required(link.usageFlag)
      usePercent    = link.usePercent
    }]
    attribute      = [for c in snapshot.saInfo.characteristic : mapping::attribute(c)]
    customElements = var::custom::sa_request(snapshot)
  }
}

mapping "contact" {
  params = ["person"]
  value = {
    externalId = required(person.personId)
    isBusiness = required(person.personOrBusiness) == "B"
    name       = required(person.name)
    email      = person.email
    phone = [for phone in person.phone : {
      phoneType = required(phone.phoneType)
      number    = required(phone.phoneNumber)
      extension = phone.extension
    }]
    address = empty(person.mailingAddress) ? null : mapping::address(person.mailingAddress)
  }
}

mapping "sa_response" {
  params = ["doc"]
  value  = mapping::sync_response(doc.syncResponse, var::custom::sa_response(doc.syncResponse))
}
