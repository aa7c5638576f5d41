locals {
  install = "<install><meter>M-001</meter><postcode>02134</postcode></install>"
}

test "adds the crew that the service names" {
  flow = bundle.meters.flow.install
  send { body = local.install }
  mock {
    check = [request.action == "urn:example:crews/find", body["{urn:example:crews}findCrew"].postcode == "02134"]
    body  = "<findCrewResponse xmlns='urn:example:crews'><crew>North</crew></findCrewResponse>"
  }
  expect {
    queue = bundle.meters.queue.work_orders
    body  = "<workOrder><meter>M-001</meter><postcode>02134</postcode><crew>North</crew></workOrder>"
  }
}

test "tries again while the service is away" {
  flow = bundle.meters.flow.install
  send { body = local.install }
  mock {
    reply { status = 503 }
    reply { body = { findCrewResponse = { crew = "North" } } }
  }
  expect {
    queue = bundle.meters.queue.work_orders
    check = body.workOrder.crew == "North"
  }
}

test "parks an unknown postcode without a retry" {
  flow = bundle.meters.flow.install
  send { body = local.install }
  mock {
    count  = 1
    status = 500
    file   = "unknown-postcode.xml"
  }
  expect {
    parked = true
    error {
      class   = "business"
      code    = "no_crew"
      message = "No crew serves that postcode."
    }
  }
}
