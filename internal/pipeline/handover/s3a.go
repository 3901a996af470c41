package handover

import (
	"bufio"
	"context"
	"encoding/json"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage/drivers"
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

// Conf returns the settings by their whole keys, which is how the drivers take them.
func (s3a S3A) Conf() drivers.HadoopConf {
	conf := drivers.HadoopConf{}
	for name, value := range s3a {
		conf["fs.s3a."+name] = value
	}
	return conf
}
