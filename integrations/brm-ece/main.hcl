# Account synchronisation from BRM to ECE.
#
#   BRM_EVENTS -> collect -> BRM_BUSINESS_EVENTS -> publish -> IFW_SYNC_QUEUE -> update -> ECE_ACK_QUEUE -> acknowledge
#
# Each event is a flist with a message id, and the headers account and transaction.
# They are headers so that a flist that cannot be read still holds back its account.

queue "events" {
  for_each    = var.schemas
  name        = "BRM_EVENTS${each.value}"
  description = "Events, as BRM raises them."
}

queue "business_events" {
  for_each    = var.schemas
  name        = "BRM_BUSINESS_EVENTS${each.value}"
  description = "Business events that wait to be published."
}

queue "notification" {
  for_each    = var.schemas
  name        = "IFW_SYNC_QUEUE${each.value}"
  error_queue = "ECE_SUSPENSE_QUEUE${each.value}"
  description = "Business events for ECE."
}

queue "acknowledgement" {
  for_each    = var.schemas
  name        = "ECE_ACK_QUEUE${each.value}"
  description = "What ECE has applied."
}

error_policy "sync" {
  retry {
    attempts = var.retry.attempts
    backoff  = var.retry.backoff
  }
}
