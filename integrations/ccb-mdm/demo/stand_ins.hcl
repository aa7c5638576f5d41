# Flows that play the other systems.

flow "mdm_sync" {
  for_each = { sp = bundle.ccb_mdm.sp_sync, sa = bundle.ccb_mdm.sa_sync }
  name     = "MDM (stand-in)"
  consume {
    queue  = each.value.queue.target_request
    format = "xml"
    id     = body["D1-SyncRequestInbound"].externalReferenceId
  }
  publish {
    queue = each.value.queue.target_response
    body = {
      syncResponse = {
        "@xmlns"            = "urn:weir:ccb-mdm:mdm"
        externalReferenceId = message.business_id
        productionPkValue   = "66${body["D1-SyncRequestInbound"].externalPkValue1}"
      }
    }
  }
}

flow "mdm_usage" {
  for_each = { batch = bundle.ccb_mdm.batch_bd, online = bundle.ccb_mdm.online_bd }
  name     = "MDM (stand-in)"
  consume {
    queue  = each.value.queue.target_request
    format = "xml"
    id     = body["D2-UsageTransactionRequestInbound"].externalId
  }
  publish {
    queue = each.value.queue.target_response
    body  = { "D2-UsageTranOutboundMesg" = mapping::usage(body["D2-UsageTransactionRequestInbound"]) }
  }
}

mapping "usage" {
  params = ["request"]
  value = {
    "@xmlns"     = "urn:weir:ccb-mdm:mdm"
    externalId   = request.externalId
    usExternalId = request.usExternalId
    usagePeriod = {
      startDateTime = request.intervalMeasuringComponent.startDateTime
      endDateTime   = request.intervalMeasuringComponent.endDateTime
      usageType     = "INTERVAL"
      serviceQuantity = [
        { uom = "KILOWATT_HOUR", tou = "ON_PEAK", quantity = 612.500 },
        { uom = "KILOWATT_HOUR", tou = "OFF_PEAK", quantity = 3407.500 },
        { bdi = "PEAK_DEMAND", quantity = 18.400 },
      ]
    }
  }
}

# It has billed up to April, and answers only what it refuses.
flow "ccb_reads" {
  name = "CC&B (stand-in)"
  consume {
    queue  = bundle.ccb_mdm.repl_read.queue.target_request
    format = "xml"
    id     = body.replacementRead.externalReferenceId
  }
  switch {
    case {
      when = totime(body.replacementRead.startDateTime) >= "2026-04-01T00:00:00-07:00"
      publish {
        queue = bundle.ccb_mdm.repl_read.queue.target_response
        body = {
          replacementReadResponse = {
            "@xmlns"            = "urn:weir:ccb-mdm:ccb"
            externalReferenceId = message.business_id
            exceptionInfo       = { sequence = 1, messageCategory = 11114, messageNumber = 11201, comments = "The period has not been billed." }
          }
        }
      }
    }
    default {}
  }
}

# The story takes the GIS down by editing this table.
dvm "services" {
  columns = ["service", "state"]
  key     = "service"
}

flow "gis" {
  name = "GIS (stand-in)"
  fail {
    when    = dvm.services["gis"].state == "down"
    class   = "technical"
    code    = "refused"
    message = "the GIS is down"
  }
  map { body = { feeder = "SR-1104" } }
}
