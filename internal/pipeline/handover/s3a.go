package handover

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage/s3"
)

// S3A is a job's settings of org.apache.hadoop.fs.s3a.Constants, without "fs.s3a.". Secrets are included.
type S3A map[string]string

// ReadS3A reads the line that hudidoctor.AuditJob sends each binary before all else.
func ReadS3A(in *bufio.Reader) (s3a S3A, err error) {
	line, err := in.ReadBytes('\n')
	if err != nil {
		return nil, context.Canceled // the end of the input is how the jar stops an audit
	}
	if json.Unmarshal(line, &s3a) != nil { // its error may quote a secret
		return nil, safe.NewError("the input is not from hudidoctor.AuditJob of this release")
	}
	return s3a, nil
}

// settings translates all but the keys.
func (s3a S3A) settings() map[string]string {
	endpoint, region := s3a["endpoint"], s3a["endpoint.region"]
	// Spark fills in one of AWS's own where the job names none, and that must not beat the environment's or the profile's.
	if named, public := s3.PublicEndpoint(endpoint); public {
		endpoint, region = "", cmp.Or(region, named)
	} else if endpoint != "" && !strings.Contains(endpoint, "://") && strings.EqualFold(s3a["connection.ssl.enabled"], "false") {
		endpoint = "http://" + endpoint
	}
	all := map[string]string{"s3.endpoint": endpoint, "s3.region": region, "s3.requester.pays": s3a["requester.pays.enabled"]}
	switch method := strings.ToUpper(cmp.Or(s3a["encryption.algorithm"], s3a["server-side-encryption-algorithm"])); method {
	case "AES256":
		all["s3.sse"] = method
	case "SSE-KMS", "DSSE-KMS": // under the other methods the key is a secret, and not a key's name
		all["s3.sse"] = map[string]string{"SSE-KMS": "aws:kms", "DSSE-KMS": "aws:kms:dsse"}[method]
		all["s3.sse.kms.key.id"] = cmp.Or(s3a["encryption.key"], s3a["server-side-encryption.key"])
	}
	return all
}

// UseCredentials makes the job's keys, if it has any, those of this process. Unlike an inherited environment,
// what a Go program sets itself does not show in /proc.
func (s3a S3A) UseCredentials() error {
	if s3a["access.key"] == "" || s3a["secret.key"] == "" {
		return nil
	}
	return cmp.Or(
		os.Setenv("AWS_ACCESS_KEY_ID", s3a["access.key"]),
		os.Setenv("AWS_SECRET_ACCESS_KEY", s3a["secret.key"]),
		os.Setenv("AWS_SESSION_TOKEN", s3a["session.token"]),
	)
}

// UseAsDefault is UseCredentials, and also makes the endpoint and the region those that hold where no flag or job file
// gives one.
func (s3a S3A) UseAsDefault() error {
	all, err := s3a.settings(), s3a.UseCredentials()
	if endpoint := all["s3.endpoint"]; endpoint != "" {
		if !strings.Contains(endpoint, "://") {
			endpoint = "https://" + endpoint
		}
		err = cmp.Or(err, os.Setenv("AWS_ENDPOINT_URL_S3", endpoint))
	}
	if region := all["s3.region"]; region != "" {
		err = cmp.Or(err, os.Setenv("AWS_REGION", region))
	}
	return err
}
