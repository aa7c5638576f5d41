package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
)

// Files are sent in batches of at most this many, or little more than this size.
const (
	sendBatch      = 500
	sendBatchBytes = 16 << 20
)

func (a *app) queueSend() *cobra.Command {
	var template broker.Message
	var headers []string
	cmd := a.operate(&cobra.Command{
		Use: "send QUEUE FILE...", Args: operands(2, -1), ValidArgsFunction: a.completeFirst(queueNames),
		Short: "Put files on a queue, each as one message",
		Long:  "Put files on a queue, each as one message, in order and byte for byte. FILE may be - for standard input.",
	}, func(ctx context.Context, o *operation, args []string) error {
		given, err := pairs("--header", headers)
		if err != nil {
			return err
		}
		if template.Headers, err = executor.SetHeaders(nil, given); err != nil {
			return err
		}
		return o.send(ctx, args[0], args[1:], template)
	})
	flags := cmd.Flags()
	flags.StringArrayVar(&headers, "header", nil, "give each message a header, as `NAME=VALUE`")
	flags.StringVar(&template.ID, "id", "", "the message `ID`, for one file; by default, a random one")
	flags.StringVar(&template.CorrelationID, "correlation-id", "", "each message's correlation `ID`")
	flags.StringVar(&template.ReplyTo, "reply-to", "", "the `QUEUE` for replies")
	flags.StringVar(&template.ContentType, "content-type", "", "each message's content `TYPE`")
	return cmd
}

func (o *operation) send(ctx context.Context, name string, files []string, template broker.Message) error {
	queue, err := o.Plan.Queue(name)
	if err != nil {
		return err
	}
	if err := checkSend(files, template); err != nil {
		return err
	}
	if err := o.declare(ctx); err != nil {
		return err
	}
	for sent := 0; sent < len(files); {
		batch, err := o.readBatch(queue.Name, files[sent:], template)
		if err == nil {
			err = o.Broker.Publish(ctx, batch...)
		}
		if err != nil {
			return fmt.Errorf("%d of %s were confirmed, and then: %w", sent, diag.Plural(len(files), "message"), err)
		}
		sent += len(batch)
	}
	return o.done(map[string]any{"queue": queue.Name, "sent": len(files)}, "Sent %s to %s.", diag.Plural(len(files), "message"), queue.Name)
}

// checkSend finds a slip before anything is sent.
func checkSend(files []string, template broker.Message) error {
	if template.ID != "" && len(files) > 1 {
		return fmt.Errorf("--id names one message, and there are %d", len(files))
	}
	if max(len(template.ID), len(template.CorrelationID), len(template.ReplyTo), len(template.ContentType)) > executor.MaxShortText {
		return fmt.Errorf("a message's property holds at most %d bytes", executor.MaxShortText)
	}
	for _, file := range files {
		switch info, err := os.Stat(file); {
		case file == "-":
		case err != nil:
			return err
		case info.IsDir():
			return fmt.Errorf("%s is a folder; name the files in it", file)
		}
	}
	return nil
}

func (a *app) readBatch(queue string, files []string, template broker.Message) (batch []broker.Outgoing, err error) {
	for size := 0; len(batch) < min(len(files), sendBatch) && size < sendBatchBytes; {
		m := template
		m.ID, m.Timestamp = cmp.Or(m.ID, uuid.NewString()), time.Now()
		if m.Body, err = a.readOperand(files[len(batch)]); err != nil {
			return nil, err
		}
		batch, size = append(batch, broker.Outgoing{Queue: queue, Message: m}), size+len(m.Body)
	}
	return batch, nil
}
