# What the SP and SA syncs share.

mapping "sync_request_id" {
  params = ["doc"]
  value  = doc.sendDetails.syncRequestId
}

mapping "sync_response_id" {
  params = ["doc"]
  value  = doc.syncResponse.externalReferenceId
}

mapping "sync_entity" {
  params = ["doc"]
  value  = doc.sendDetails.pkValue1
}

mapping "sync_request" {
  params = ["sync", "target_mo", "original", "transformed"]
  value = {
    "D1-SyncRequestInbound" = {
      "@xmlns"            = local.mdm_namespace
      externalReferenceId = required(sync.syncRequestId)
      externalSystem      = coalesce(sync.sourceSystem, var.ccb_system_id)
      initialLoad         = sync.initialLoad
      targetMo            = target_mo
      externalPkValue1    = required(sync.pkValue1)
      requestDateTime     = required(sync.createDateTime)
      original            = original
      transformed         = transformed
    }
  }
}

mapping "sync_response" {
  params = ["ack", "custom"]
  value = {
    updateSyncRequest = {
      "@xmlns"       = local.ccb_namespace
      syncRequestId  = required(ack.externalReferenceId)
      externalSystem = var.mdm_system_id
      externalId     = ack.productionPkValue
      exceptionInfo  = [for e in ack.exceptionInfo : mapping::ccb_exception(e)]
      customElements = custom
    }
  }
}

mapping "sync_failure" {
  params = ["id", "error"]
  value = {
    updateSyncRequest = {
      "@xmlns"      = local.ccb_namespace
      syncRequestId = id
      exceptionInfo = mapping::ccb_failure(error)
    }
  }
}

mapping "address" {
  params = ["address"]
  value = {
    country       = dvm.country[required(address.country)].OUMDM_CountryCode
    addressFormat = coalesce(dvm.country[address.country].OUMDM_AddressFormat)
    line          = compact([required(address.address1), address.address2, address.address3, address.address4])
    city          = address.city
    county        = address.county
    region        = address.state
    postalCode    = address.postal
  }
}

mapping "attribute" {
  params = ["characteristic"]
  value = {
    name      = required(characteristic.characteristicType)
    value     = try(characteristic.characteristicValue, "")
    startDate = required(characteristic.effectiveDate)
  }
}
