FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -buildvcs=false -ldflags='-s -w' -o /out/ninesharp ./cmd/ninesharp

# Not scratch: `ninesharp work` runs programs, and health checks use BusyBox's wget.
FROM alpine:3.22
RUN adduser -D -H -u 65532 ninesharp && mkdir /data && chown ninesharp /data
COPY --from=build /out/ninesharp /usr/local/bin/
USER 65532:65532
WORKDIR /data
# A node refuses this address until it has NINESHARP_ADMIN_TOKEN.
ENV NINESHARP_LISTEN=0.0.0.0:8900
EXPOSE 8900
ENTRYPOINT ["ninesharp"]
CMD ["serve"]
