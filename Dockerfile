FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION=dev
RUN GOARCH="$TARGETARCH" make image-root VERSION="$VERSION"

FROM scratch
COPY --from=build /src/.dist/image/root/ /
COPY --from=build --chown=65532:65532 /src/.dist/image/owned/ /
# /data is no VOLUME: a nameless one would pass weir's check, and still be lost.
ENV WEIR_CONTAINER=true WEIR_DATA=/data WEIR_LISTEN=:8420
USER 65532:65532
WORKDIR /site
EXPOSE 8420
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["/usr/bin/weir", "health"]
ENTRYPOINT ["/usr/bin/weir"]
CMD ["run"]
