FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /keelson .

FROM gcr.io/distroless/static:nonroot
COPY --from=build /keelson /keelson
USER 65532:65532
ENTRYPOINT ["/keelson"]
