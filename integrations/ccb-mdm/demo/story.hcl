locals {
  sp     = bundle.ccb_mdm.sp_sync
  sa     = bundle.ccb_mdm.sa_sync
  batch  = bundle.ccb_mdm.batch_bd
  online = bundle.ccb_mdm.online_bd
  reads  = bundle.ccb_mdm.repl_read
}

mapping "quantities" {
  params = ["doc"]
  value = [
    for q in doc.updateUsage.usagePeriods.usagePeriodsList.serviceQuantities.serviceQuantitiesList :
    "${padleft(q.quantity, 8)} ${join(" ", compact([q.uom, q.tou, q.sqi]))}"
  ]
}

demo "ccb_mdm" {
  title = "Customer Care and Billing (CC&B) to Meter Data Management (MDM)"
  say   = <<-END
    CC&B knows the customers, MDM knows the meters, and weir carries the messages between them.
    Each marked line is one message in one flow: the flow, the message's id, and where it went.
  END

  scene "A service point is synchronised" {
    say = "A bakery is connected. CC&B sends its service point, weir maps it for MDM, and MDM's acknowledgement comes back."
    send {
      queue = local.sp.queue.initiator_request
      file  = "messages/sp-bakery.xml"
    }
    show {
      queue  = local.sp.queue.initiator_response
      format = "xml"
      check  = body.updateSyncRequest.externalId == "660731264418"
    }
  }

  scene "Then its service agreement" {
    say = "Code tables turn CC&B's division, type, status, industry and rates into MDM's."
    send {
      queue = local.sa.queue.initiator_request
      file  = "messages/sa-bakery.xml"
    }
    expect { flow = local.sa.flow.response }
  }

  scene "CC&B asks what to bill" {
    say = "The nightly run and a clerk at a screen have queues of their own, so neither waits for the other. Quantities come back in CC&B's units, digit for digit."
    send {
      queue = local.batch.queue.initiator_request
      file  = "messages/bd-batch.xml"
    }
    expect { flow = local.batch.flow.response }
    send {
      queue = local.online.queue.initiator_request
      file  = "messages/bd-online.xml"
    }
    show {
      queue  = local.online.queue.initiator_response
      format = "xml"
      text   = mapping::quantities(body)
      check  = sum(descendants(body, "quantity")) == 4038.4
    }
  }

  scene "MDM replaces reads" {
    say = "This time MDM starts, and CC&B answers only if it refuses. It takes the first notice, but not the second."
    send {
      queue = local.reads.queue.initiator_request
      file  = "messages/reads-replaced.xml"
    }
    send {
      queue = local.reads.queue.initiator_request
      file  = "messages/reads-unbilled.xml"
    }
    show {
      queue  = local.reads.queue.initiator_response
      format = "xml"
      text   = "${body.replacementReadFailure.exceptionInfo.errorCode} (${body.replacementReadFailure.exceptionInfo.messageText})"
      check  = body.replacementReadFailure.exceptionInfo.errorCode == "NO_BILL_IN_PERIOD"
    }
  }

  scene "A business error is answered" {
    say    = "The country table has no row for Mexico. Trying again would not help, so CC&B is told at once."
    errors = ["dvm_miss"]
    send {
      queue = local.sp.queue.initiator_request
      file  = "messages/sp-tijuana.xml"
    }
    show {
      queue  = local.sp.queue.initiator_response
      format = "xml"
      text   = "sync request ${body.updateSyncRequest.syncRequestId} failed with message number ${body.updateSyncRequest.exceptionInfo.messageNumber}"
      check  = body.updateSyncRequest.exceptionInfo.messageNumber == 11401
    }
    say { text = "An operator adds the row, with no restart, and CC&B sends again." }
    set_row {
      dvm = bundle.ccb_mdm.dvm.country
      row = { OUCCB_CountryCode = "MEX", OUMDM_CountryCode = "MX" }
    }
    send {
      queue = local.sp.queue.initiator_request
      file  = "messages/sp-tijuana.xml"
    }
    expect { flow = local.sp.flow.response }
  }

  scene "A message is parked, and nothing is lost" {
    say    = "This site extends the SP sync with a call to its GIS, which now goes down. The bakery's disconnection is tried three times and parked. Its reconnection must not overtake it, and is held."
    errors = ["refused", "held"]
    set_row {
      dvm = dvm.services
      row = { service = "gis", state = "down" }
    }
    send {
      queue = local.sp.queue.initiator_request
      file  = "messages/sp-disconnected.xml"
    }
    send {
      queue = local.sp.queue.initiator_request
      file  = "messages/sp-reconnected.xml"
    }
    expect {
      flow    = local.sp.flow.request
      outcome = "held"
    }
    say { text = "The GIS is back. One command delivers both, in their first order." }
    set_row {
      dvm = dvm.services
      row = { service = "gis", state = "up" }
    }
    retry { queue = local.sp.queue.initiator_request }
    expect {
      flow  = local.sp.flow.response
      count = 2
    }
  }

  outro = "To make this a site of your own: weir init ccb-mdm my-site"
}
