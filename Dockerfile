FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH VERSION
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/keelson-operator/keelson/internal/cli.version=$VERSION" -o /keelson .

FROM gcr.io/distroless/static:nonroot
COPY --from=build /keelson /keelson
COPY LICENSE /licenses/LICENSE
USER 65532:65532
ENTRYPOINT ["/keelson"]
