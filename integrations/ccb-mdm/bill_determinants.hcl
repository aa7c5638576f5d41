# Bill determinants, batch and online: CC&B asks what an agreement used, and MDM answers.

variable "bill_determinants" {
  description = "Replaces any of the mappings and schemas of both bill determinant points."
  type = object({
    request            = optional(mapping, mapping.bd_request)
    response           = optional(mapping, mapping.bd_response)
    failure            = optional(mapping, mapping.bd_failure)
    request_id         = optional(mapping, mapping.bd_request_id)
    response_id        = optional(mapping, mapping.bd_response_id)
    initiator_request  = optional(schema, schema.ccb_bd_request)
    target_request     = optional(schema, schema.mdm_bd_request)
    target_response    = optional(schema, schema.mdm_bd_response)
    initiator_response = optional(schema, schema.ccb_bd_response)
  })
  default = {}
}

schema "ccb_bd_request" { file = "schemas/ccb-bd-request.xsd" }
schema "mdm_bd_request" { file = "schemas/mdm-bd-request.xsd" }
schema "mdm_bd_response" { file = "schemas/mdm-bd-response.xsd" }
schema "ccb_bd_response" { file = "schemas/ccb-bd-response.xsd" }

mapping "bd_request_id" {
  params = ["doc"]
  value  = doc.sendDetails.usageId
}

mapping "bd_response_id" {
  params = ["doc"]
  value  = doc["D2-UsageTranOutboundMesg"].externalId
}

mapping "bd_request" {
  params = ["doc"]
  value  = { "D2-UsageTransactionRequestInbound" = mapping::usage_request(doc.sendDetails) }
}

mapping "usage_request" {
  params = ["request"]
  value = {
    "@xmlns"               = local.mdm_namespace
    externalId             = required(request.usageId)
    previousUsageId        = request.previousUsageId
    externalSystem         = coalesce(request.sourceSystem, var.ccb_system_id)
    usExternalId           = required(request.saId)
    accountExternalId      = required(request.accountId)
    requestMode            = required(request.billMode)
    billCycle              = request.billCycle
    scheduledSelectionDate = request.windowStartDate
    requestedBy            = request.user
    intervalMeasuringComponent = {
      startDateTime = required(request.intervalPeriod.startDateTime)
      endDateTime   = required(request.intervalPeriod.endDateTime)
    }
    scalarMeasuringComponent = empty(request.scalarDetails) ? null : {
      startDate     = required(request.scalarDetails.startDate)
      endDate       = required(request.scalarDetails.endDate)
      minDaysOffset = request.scalarDetails.minDaysOffset
      maxDaysOffset = request.scalarDetails.maxDaysOffset
      allowEstimate = required(request.scalarDetails.allowEstimate)
    }
    dateBreaks = [for period in request.ratePeriod : {
      startDateTime = required(period.startDateTime)
      endDateTime   = required(period.endDateTime)
      rateSchedule  = dvm.rate_info[required(period.rateSchedule)].OUMDM_RateSchedule
      rateCode      = coalesce(dvm.rate_info[period.rateSchedule].OUMDM_RateCode)
      rateFormCode  = coalesce(dvm.rate_info[period.rateSchedule].OUMDM_RateFormCode)
      jurisdiction  = coalesce(dvm.rate_info[period.rateSchedule].OUMDM_Jurisdiction)
    }]
    customElements = var::custom::bd_request(request)
  }
}

mapping "bd_response" {
  params = ["doc"]
  value  = { updateUsage = mapping::usage(doc["D2-UsageTranOutboundMesg"]) }
}

mapping "usage" {
  params = ["usage"]
  value = {
    "@xmlns"        = local.ccb_namespace
    usageId         = required(usage.externalId)
    saId            = required(usage.usExternalId)
    externalUsageId = usage.usageId
    isEstimate      = usage.isEstimate
    skip = usage.skip == null ? null : {
      skipReason   = required(usage.skip.reason)
      nextReadDate = usage.skip.nextScheduledReadDate
    }
    usagePeriods   = length(usage.usagePeriod) == 0 ? null : { usagePeriodsList = [for p in usage.usagePeriod : mapping::usage_period(p)] }
    reads          = length(usage.scalarRead) == 0 ? null : { readsList = [for r in usage.scalarRead : mapping::read(r)] }
    exceptionInfo  = [for e in usage.exceptionInfo : mapping::ccb_exception(e)]
    customElements = var::custom::bd_response(usage)
  }
}

mapping "usage_period" {
  params = ["period"]
  value = {
    startDateTime     = required(period.startDateTime)
    endDateTime       = required(period.endDateTime)
    usageType         = dvm.usage_type[required(period.usageType)].OUCCB_UsageType
    serviceQuantities = { serviceQuantitiesList = [for q in period.serviceQuantity : mapping::quantity(q)] }
  }
}

mapping "quantity" {
  description = "With a BDI, all three codes come from its row, and the UOM and TOU tables are not read."
  params      = ["q"]
  value = {
    uom            = empty(q.bdi) ? dvm.uom[required(q.uom)].OUCCB_UOM : coalesce(dvm.bdi[q.bdi].OUCCB_UOM)
    tou            = empty(q.bdi) ? dvm.tou[q.tou].OUCCB_TOU : coalesce(dvm.bdi[q.bdi].OUCCB_TOU)
    sqi            = coalesce(dvm.bdi[q.bdi].OUCCB_SQI)
    quantity       = tonumber(required(q.quantity))
    customElements = var::custom::bd_quantity(q)
  }
}

mapping "read" {
  params = ["read"]
  value = {
    spId              = required(read.spExternalId)
    badgeNumber       = required(read.meterId)
    uom               = dvm.uom[required(read.uom)].OUCCB_UOM
    tou               = dvm.tou[read.tou].OUCCB_TOU
    startReadDateTime = required(read.startDateTime)
    startReading      = tonumber(required(read.startReading))
    endReadDateTime   = required(read.endDateTime)
    endReading        = tonumber(required(read.endReading))
    registerConstant  = tonumber(coalesce(read.multiplier))
    measuredQuantity  = tonumber(required(read.quantity))
    customElements    = var::custom::bd_read(read)
  }
}

mapping "bd_failure" {
  params = ["id", "error"]
  value = {
    updateUsage = {
      "@xmlns"      = local.ccb_namespace
      usageId       = id
      exceptionInfo = mapping::ccb_failure(error)
    }
  }
}
