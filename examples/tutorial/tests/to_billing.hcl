test "bills the difference, times the multiplier" {
  flow = flow.to_billing
  send { file = "../reads/house.xml" }
  expect {
    queue = queue.usage
    check = [body.meter == "00417", body.usage[1].quantity == 3.3]
  }
}
