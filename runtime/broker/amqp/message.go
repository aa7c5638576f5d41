package amqp

import (
	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
)

func incoming(d *amqp091.Delivery) broker.Message {
	delete(d.Headers, "x-delivery-count") // Redelivered says as much, and most messages are then passed on without a copy
	return broker.Message{
		ID: d.MessageId, CorrelationID: d.CorrelationId, ReplyTo: d.ReplyTo,
		ContentType: d.ContentType, ContentEncoding: d.ContentEncoding, Type: d.Type, AppID: d.AppId,
		Priority: d.Priority, Timestamp: d.Timestamp, Headers: d.Headers, Body: d.Body,
	}
}

func outgoing(m *broker.Message) amqp091.Publishing {
	return amqp091.Publishing{
		DeliveryMode: amqp091.Persistent,
		MessageId:    m.ID, CorrelationId: m.CorrelationID, ReplyTo: m.ReplyTo,
		ContentType: m.ContentType, ContentEncoding: m.ContentEncoding, Type: m.Type, AppId: m.AppID,
		Priority: m.Priority, Timestamp: m.Timestamp, Headers: broker.Outbound(m.Headers), Body: m.Body,
	}
}
