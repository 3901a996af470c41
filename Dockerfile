# Untried: no container engine has built this. The files of its last stage ran `demo` in a chroot, as the same user.
#
#   docker build -t hudi-doctor .
#   docker run --rm -v /data/trips:/table hudi-doctor report /table --no-save
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /root/image/hudi-doctor ./cmd/hudi-doctor \
    && install -d -m 1777 /root/image/tmp \
    && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /root/image/etc/ssl/certs/ca-certificates.crt

FROM scratch
COPY --from=build /root/image/ /
USER 65532:65532
ENV HOME=/tmp
WORKDIR /tmp
ENTRYPOINT ["/hudi-doctor"]
