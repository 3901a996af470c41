package s3

import (
	"bytes"
	"context"
	"io"
	"mime"
	"net/http"
	"path"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/objectstore"
)

// Store returns the store whose root is the folder dir of a bucket. dir has no leading or trailing "/".
func (c *Client) Store(bucket, dir string) *objectstore.Store {
	return objectstore.NewStore(bucketAPI{c, bucket}, dir, c.concurrency)
}

// Destination returns the destination that saves in the same folder.
func (c *Client) Destination(bucket, dir string) *objectstore.Destination {
	return c.Store(bucket, dir).Destination()
}

// bucketAPI implements objectstore.Bucket.
type bucketAPI struct {
	*Client
	bucket string
}

func (b bucketAPI) Name() string { return b.bucket }

func (b bucketAPI) URL(key string) string { return "s3://" + b.bucket + "/" + key }

func (bucketAPI) Describe(ctx context.Context, r *objectstore.Request, err error) error {
	return describe(ctx, r, err)
}

func (b bucketAPI) Head(ctx context.Context, r *objectstore.Request, key string) (file storage.File, err error) {
	err = b.do(ctx, r, func(ctx context.Context, inRegion func(*sdk.Options)) error {
		out, err := b.api.HeadObject(ctx, &sdk.HeadObjectInput{Bucket: &b.bucket, Key: &key, RequestPayer: b.payer}, inRegion)
		if err == nil {
			file.Size, file.ModTime = aws.ToInt64(out.ContentLength), aws.ToTime(out.LastModified)
		}
		return err
	})
	return file, err
}

func (b bucketAPI) Get(ctx context.Context, r *objectstore.Request, key, byteRange string) (content objectstore.Content, err error) {
	in := &sdk.GetObjectInput{Bucket: &b.bucket, Key: &key, Range: optional(byteRange), RequestPayer: b.payer}
	err = b.do(ctx, r, func(ctx context.Context, inRegion func(*sdk.Options)) error {
		out, err := b.api.GetObject(ctx, in, inRegion)
		if err == nil {
			content = objectstore.Content{Body: out.Body, Length: out.ContentLength, Range: out.ContentRange, Version: aws.ToString(out.ETag)}
		}
		return err
	})
	return content, err
}

func (b bucketAPI) Put(ctx context.Context, r *objectstore.Request, key string, write func(io.Writer) error) error {
	w := &objectWriter{bucketAPI: b, ctx: ctx, key: key, template: *r}
	defer w.abort()
	if err := write(w); err != nil {
		return err
	}
	return w.finish()
}

func (b bucketAPI) Create(ctx context.Context, r *objectstore.Request, key string, data []byte) error {
	unconditional := *r
	err := b.putObject(ctx, r, key, data, new("*"))
	switch replyOf(err).status {
	case http.StatusNotImplemented:
		return b.putObject(ctx, &unconditional, key, data, nil)
	case http.StatusPreconditionFailed:
		return storage.ErrExists
	}
	return err
}

func (b bucketAPI) Delete(ctx context.Context, r *objectstore.Request, key string) error {
	return b.do(ctx, r, func(ctx context.Context, inRegion func(*sdk.Options)) error {
		_, err := b.api.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: &b.bucket, Key: &key, RequestPayer: b.payer}, inRegion)
		return err
	})
}

// putObject stores an object with one request.
func (b bucketAPI) putObject(ctx context.Context, r *objectstore.Request, key string, data []byte, ifNoneMatch *string) error {
	return b.do(ctx, r, func(ctx context.Context, inRegion func(*sdk.Options)) error {
		_, err := b.api.PutObject(ctx, &sdk.PutObjectInput{
			Bucket: &b.bucket, Key: &key, Body: bytes.NewReader(data), ContentType: contentType(key), IfNoneMatch: ifNoneMatch,
			ServerSideEncryption: b.encryption.method, SSEKMSKeyId: b.encryption.key, RequestPayer: b.payer,
		}, inRegion)
		return err
	})
}

// contentType lets a browser show a saved page instead of downloading it.
func contentType(key string) *string { return optional(mime.TypeByExtension(path.Ext(key))) }
