package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weirflow/weir/runtime/connection/web"
)

// flushPatience is how long a stop waits for the collector.
const flushPatience = 3 * time.Second

// Tracer sends a span for each run to an OpenTelemetry collector. It implements executor.Tracer.
type Tracer struct {
	provider *sdk.TracerProvider
	spans    trace.Tracer
}

// NewTracer follows the OTEL_* variables. It returns nil unless they ask for traces.
func NewTracer(ctx context.Context, log *slog.Logger) (*Tracer, error) {
	if wanted, err := tracesWanted(); !wanted || err != nil {
		return nil, err
	}
	otel.SetLogger(logr.Discard()) // it would quote a malformed header, which holds a key
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("traces are being lost", "cause", err.Error()) }))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, fmt.Errorf("traces: %w", err)
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "weir"), attribute.String("service.version", Version())),
		resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	return &Tracer{provider, provider.Tracer("github.com/weirflow/weir")}, nil
}

// tracesWanted also refuses the settings with which the SDK would quietly send nothing.
func tracesWanted() (bool, error) {
	endpointName, endpoint := exporterSetting("ENDPOINT")
	protocolName, protocol := exporterSetting("PROTOCOL")
	exporter := os.Getenv("OTEL_TRACES_EXPORTER")
	address, err := url.Parse(cmp.Or(endpoint, "http://localhost:4318"))
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && endpoint == "":
		return false, nil
	case exporter != "" && exporter != "otlp":
		return false, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, but weir has only otlp and none", exporter)
	case protocol != "" && protocol != "http/protobuf":
		return false, fmt.Errorf("%s is %q, but weir speaks only http/protobuf, which collectors take on port 4318", protocolName, protocol)
	case err != nil || !web.IsWeb(address):
		return false, fmt.Errorf("%s must be an http or https address without a user name; put a key in OTEL_EXPORTER_OTLP_HEADERS", endpointName)
	}
	return true, nil
}

// exporterSetting prefers the variable for traces to the one for all signals.
func exporterSetting(suffix string) (name, text string) {
	name = "OTEL_EXPORTER_OTLP_TRACES_" + suffix
	if os.Getenv(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + suffix
	}
	return name, strings.TrimSpace(os.Getenv(name))
}

// Close sends the spans that are left. Their loss is logged, and fails nothing.
func (t *Tracer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushPatience)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
