queue "reads" { name = "MeterReads" }
queue "usage" { name = "BillingUsage" }

dvm "unit" {
  columns = ["meter", "billing"]
  key     = "meter"
}

flow "to_billing" {
  consume {
    queue  = queue.reads
    format = "xml"
    id     = body.reading["@meter"]
  }
  map {
    format = "json"
    body = {
      meter = required(body.reading["@meter"])
      usage = [for r in body.reading.register : {
        unit     = dvm.unit[required(r.unit)].billing
        quantity = (r.end - r.start) * coalesce(r.multiplier, 1)
      }]
    }
  }
  publish { queue = queue.usage }
}
