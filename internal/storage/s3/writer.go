package s3

import (
	"bytes"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/objectstore"
)

const (
	partSize = 8 << 20 // S3 takes 10,000 parts, which makes 78 GiB
	// cleanUpTime is how long an interrupted upload may go on, so as to leave no parts that are billed and never seen.
	cleanUpTime = 5 * time.Second
)

// objectWriter stores what is written to it: with one PUT if it fits a part, and otherwise a part at a time.
type objectWriter struct {
	bucketAPI
	ctx      context.Context
	key      string
	template objectstore.Request

	buffer   []byte
	uploadID *string // of the multipart upload, while one is under way
	parts    []types.CompletedPart
	err      error // that ended the upload, even if the caller goes on writing
}

func (w *objectWriter) request() *objectstore.Request { return new(w.template) }

func (w *objectWriter) Write(p []byte) (int, error) {
	written := 0
	if w.err == nil {
		w.err = storage.Stopped(w.ctx, "write", w.template.Path)
	}
	for written < len(p) && w.err == nil {
		if len(w.buffer) == partSize {
			w.err = w.sendPart()
			continue
		}
		n := min(len(p)-written, partSize-len(w.buffer))
		w.buffer, written = append(w.buffer, p[written:written+n]...), written+n
	}
	return written, w.err
}

// checksum returns the algorithm that the SDK will apply to each part, which the upload has to declare.
func (w *objectWriter) checksum() types.ChecksumAlgorithm {
	if w.api.Options().RequestChecksumCalculation == aws.RequestChecksumCalculationWhenRequired {
		return ""
	}
	return types.ChecksumAlgorithmCrc32
}

func (w *objectWriter) start() error {
	// Only this reply names the upload, so it is worth a short wait even after an interrupt.
	ctx, cancel := outliving(w.ctx)
	defer cancel()
	return w.do(ctx, w.request(), func(ctx context.Context, inRegion func(*sdk.Options)) error {
		out, err := w.api.CreateMultipartUpload(ctx, &sdk.CreateMultipartUploadInput{
			Bucket: &w.bucket, Key: &w.key, ContentType: contentType(w.key), ChecksumAlgorithm: w.checksum(),
			ServerSideEncryption: w.encryption.method, SSEKMSKeyId: w.encryption.key, RequestPayer: w.payer,
		}, inRegion)
		if err == nil {
			w.uploadID = out.UploadId
		}
		return err
	})
}

func (w *objectWriter) sendPart() error {
	if w.uploadID == nil {
		if err := w.start(); err != nil {
			if stopped := storage.Stopped(w.ctx, "write", w.template.Path); stopped != nil {
				return stopped
			}
			return err
		}
	}
	number := new(int32(len(w.parts) + 1))
	return w.do(w.ctx, w.request(), func(ctx context.Context, inRegion func(*sdk.Options)) error {
		out, err := w.api.UploadPart(ctx, &sdk.UploadPartInput{
			Bucket: &w.bucket, Key: &w.key, UploadId: w.uploadID, PartNumber: number, Body: bytes.NewReader(w.buffer),
			ChecksumAlgorithm: w.checksum(), RequestPayer: w.payer,
		}, inRegion)
		if err == nil {
			w.parts = append(w.parts, types.CompletedPart{PartNumber: number, ETag: out.ETag, ChecksumCRC32: out.ChecksumCRC32})
			w.buffer = w.buffer[:0]
		}
		return err
	})
}

// finish makes the object appear.
func (w *objectWriter) finish() error {
	if w.err != nil {
		return w.err
	}
	if w.uploadID == nil {
		return w.putObject(w.ctx, w.request(), w.key, w.buffer, nil)
	}
	if err := w.sendPart(); err != nil {
		return err
	}
	return w.do(w.ctx, w.request(), func(ctx context.Context, inRegion func(*sdk.Options)) error {
		_, err := w.api.CompleteMultipartUpload(ctx, &sdk.CompleteMultipartUploadInput{
			Bucket: &w.bucket, Key: &w.key, UploadId: w.uploadID, RequestPayer: w.payer,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: w.parts},
		}, inRegion)
		if err == nil {
			w.uploadID = nil
		}
		return err
	})
}

// abort discards the parts of an upload that did not finish. If that fails too, the first failure is the one to report.
func (w *objectWriter) abort() {
	if w.uploadID == nil {
		return
	}
	ctx, cancel := outliving(w.ctx)
	defer cancel()
	_ = w.do(ctx, w.request(), func(ctx context.Context, inRegion func(*sdk.Options)) error {
		_, err := w.api.AbortMultipartUpload(ctx, &sdk.AbortMultipartUploadInput{
			Bucket: &w.bucket, Key: &w.key, UploadId: w.uploadID, RequestPayer: w.payer,
		}, inRegion)
		return err
	})
}

// outliving returns a context that ends cleanUpTime after its parent.
func outliving(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(cleanUpTime, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
