package s3

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/s3/keyspace"
)

// Destination is a storage.Destination for one folder of a bucket.
type Destination struct{ store *Store }

// Destination returns the destination that saves in the folder dir of a bucket. dir has no leading or trailing "/".
func (c *Client) Destination(bucket, dir string) *Destination {
	return &Destination{store: c.Store(bucket, dir)}
}

// Store implements storage.Destination.
func (d *Destination) Store() storage.Store { return d.store }

// Put implements storage.Destination.
func (d *Destination) Put(ctx context.Context, name string, write func(io.Writer) error) (string, error) {
	if err := d.checkMetaFolder(ctx, name); err != nil {
		return "", err
	}
	w := &objectWriter{ctx: ctx, object: d.object(name)}
	defer w.abort()
	if err := write(w); err != nil {
		return "", err
	}
	if err := w.finish(); err != nil {
		return "", err
	}
	return "s3://" + d.store.bucket + "/" + w.key, nil
}

// Create implements storage.Destination.
func (d *Destination) Create(ctx context.Context, name string, data []byte) error {
	if err := d.checkMetaFolder(ctx, name); err != nil {
		return err
	}
	exists := &storage.Error{Op: "write", Path: name, Reason: "already exists", Err: storage.ErrExists}
	// Some stores ignore the condition on the PUT, so look first.
	_, err := d.store.Stat(ctx, name)
	if err == nil {
		return exists
	}
	if !isNotFound(err) && !errors.Is(err, storage.ErrDenied) {
		return err
	}
	o := d.object(name)
	attempts, err := o.put(ctx, data, new("*"))
	switch replyOf(err).status {
	case http.StatusNotImplemented:
		_, err = o.put(ctx, data, nil)
	case http.StatusPreconditionFailed:
		if attempts > 1 { // The file may be our own, from an attempt whose reply was lost.
			if there, err := storage.ReadFile(ctx, d.store, name, int64(len(data))); err == nil && bytes.Equal(there, data) {
				return nil
			}
		}
		return exists
	}
	return err
}

// Delete implements storage.Destination.
func (d *Destination) Delete(ctx context.Context, name string) error {
	o := d.object(name)
	err := o.do(ctx, &request{op: "delete", path: name, bucket: o.bucket}, func(ctx context.Context, inRegion func(*sdk.Options)) error {
		_, err := o.api.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key, RequestPayer: o.payer}, inRegion)
		return err
	})
	if isNotFound(err) {
		return nil
	}
	return err
}

// checkMetaFolder fails if saving a file would bring a .hoodie into being, as it does when no key is under that yet.
func (d *Destination) checkMetaFolder(ctx context.Context, name string) error {
	const element = "/" + storage.MetaFolder + "/"
	key := "/" + d.store.prefix + name
	at := strings.LastIndex(key, element)
	if at < 0 {
		return storage.Stopped(ctx, "write", name)
	}
	for q := (keyspace.Query{Prefix: key[1 : at+len(element)]}); ; {
		page, err := d.store.listPage(ctx, q, new(int32(1)))
		switch {
		case err != nil || len(page.Objects) > 0:
			return err
		case !page.Truncated || page.Token == "" || page.Token == q.Token:
			return storage.NoMetaFolder(name)
		}
		q.Token = page.Token
	}
}

// object is one key to write.
type object struct {
	*Client
	name, bucket, key string
}

func (d *Destination) object(name string) object {
	return object{Client: d.store.client, name: name, bucket: d.store.bucket, key: d.store.prefix + name}
}

func (o object) request() *request { return &request{op: "write", path: o.name, bucket: o.bucket} }

// contentType lets a browser show a saved page, and not download it.
func (o object) contentType() *string { return optional(mime.TypeByExtension(path.Ext(o.name))) }

// put stores the object with one request, and returns how many attempts that took.
func (o object) put(ctx context.Context, data []byte, ifNoneMatch *string) (int, error) {
	r := o.request()
	err := o.do(ctx, r, func(ctx context.Context, inRegion func(*sdk.Options)) error {
		_, err := o.api.PutObject(ctx, &sdk.PutObjectInput{
			Bucket: &o.bucket, Key: &o.key, Body: bytes.NewReader(data), ContentType: o.contentType(), IfNoneMatch: ifNoneMatch,
			ServerSideEncryption: o.encryption.method, SSEKMSKeyId: o.encryption.key, RequestPayer: o.payer,
		}, inRegion)
		return err
	})
	return r.attempts, err
}
