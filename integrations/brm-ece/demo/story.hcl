locals {
  events       = bundle.brm_ece.queue.events.primary
  notification = bundle.brm_ece.queue.notification.primary
  flows        = { collect = bundle.brm_ece.flow.collect.primary, update = bundle.brm_ece.flow.update.primary }
}

mapping "summary" {
  params = ["event"]
  value  = concat(["${event.PIN_FLD_NAME} for ${event.PIN_FLD_ACCOUNT_OBJ}"], [for e in event.PIN_FLD_EVENTS : "  ${split(" ", e.PIN_FLD_POID)[1]}"])
}

demo "brm_ece" {
  title = "Billing and Revenue Management (BRM) to Elastic Charging Engine (ECE)"
  say   = <<-END
    BRM keeps the accounts, ECE rates their calls, and weir tells ECE what BRM has changed.
    Each marked line is one message in one flow: the flow, the account, and where it went.
  END

  scene "An account is created" {
    say = "One transaction raises four events. They are collected into one business event, which ECE applies and acknowledges."
    send {
      queue   = local.events
      file    = "events/customer-begun.flist"
      headers = { account = "1042", transaction = "1" }
    }
    send {
      queue   = local.events
      file    = "events/service-created.flist"
      headers = { account = "1042", transaction = "1" }
    }
    send {
      queue   = local.events
      file    = "events/product-purchased.flist"
      headers = { account = "1042", transaction = "1" }
    }
    send {
      queue   = local.events
      file    = "events/customer-complete.flist"
      headers = { account = "1042", transaction = "1" }
    }
    show {
      queue  = queue.ece
      format = "flist"
      text   = mapping::summary(body)
      check  = [body.PIN_FLD_NAME == "CustCreate", length(body.PIN_FLD_EVENTS) == 4]
    }
  }

  scene "It is updated" {
    say = "A new billing day is a business event by itself. A login is not on the notification list, so it is dropped."
    send {
      queue   = local.events
      file    = "events/billinfo.flist"
      headers = { account = "1042", transaction = "2" }
    }
    show {
      queue  = queue.ece
      format = "flist"
      text   = mapping::summary(body)
      check  = body.PIN_FLD_NAME == "BillInfoUpdate"
    }
    send {
      queue   = local.events
      file    = "events/login.flist"
      headers = { account = "1042", transaction = "3" }
    }
    expect {
      flow    = local.flows.collect
      outcome = "dropped"
    }
  }

  scene "An update is suspended" {
    say    = "The customer buys an offer that has not reached ECE yet, so the update goes to the suspense queue."
    errors = ["unknown_offer", "held"]
    send {
      queue   = local.events
      file    = "events/services-begun.flist"
      headers = { account = "1042", transaction = "4" }
    }
    send {
      queue   = local.events
      file    = "events/offer-purchased.flist"
      headers = { account = "1042", transaction = "4" }
    }
    send {
      queue   = local.events
      file    = "events/services-complete.flist"
      headers = { account = "1042", transaction = "4" }
    }
    say { text = "The account's next event waits behind it. Another account's does not." }
    send {
      queue   = local.events
      file    = "events/status.flist"
      headers = { account = "1042", transaction = "5" }
    }
    send {
      queue   = local.events
      file    = "events/other-status.flist"
      headers = { account = "2077", transaction = "6" }
    }
    show {
      queue  = queue.ece
      format = "flist"
      text   = mapping::summary(body)
      check  = message.headers.account == "2077"
    }
  }

  scene "And reprocessed" {
    say = "The offer arrives. Both events go to ECE, in their first order."
    set_row {
      dvm = dvm.offers
      row = { offer = "Roam 20", loaded = "yes" }
    }
    retry { queue = local.notification }
    show {
      queue  = queue.ece
      format = "flist"
      count  = 2
      text   = mapping::summary(body)
      check  = message.headers.account == "1042"
    }
  }

  outro = "To start a site of your own: weir init brm-ece DIR"
}
