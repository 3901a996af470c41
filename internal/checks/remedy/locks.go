package remedy

import (
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const zookeeperLock = "org.apache.hudi.client.transaction.lock.ZookeeperBasedLockProvider"

var (
	shareLock      = declare("share-zookeeper-lock", Proven)
	shareCloudLock = declare("share-cloud-lock", NotRun)
	leaveServices  = declare("leave-services-to-one", Proven)
	waitForLock    = declare("wait-longer-for-lock", Proven)
)

// ShareLock gives several writers one lock.
func (t Table) ShareLock() Steps {
	const action = "Set these on every writer and standalone service. A lock does not stop two writers from inserting the same new key."
	k, provider := shareLock, []safe.Text{
		"hoodie.write.lock.provider=" + zookeeperLock, zookeeperURL + "=" + ask("ZooKeeper's hosts and ports"),
		lockPrefix + "zookeeper.base_path=/hudi/locks",
	}
	switch {
	case t.onS3() && t.atLeast(1, 1):
		k, provider = shareCloudLock, []safe.Text{"hoodie.write.lock.provider=org.apache.hudi.client.transaction.lock.StorageBasedLockProvider"}
	case t.onS3():
		k, provider = shareCloudLock, []safe.Text{
			"hoodie.write.lock.provider=org.apache.hudi.aws.transaction.lock.DynamoDBBasedLockProvider",
			lockPrefix + "dynamodb.table=" + ask("DynamoDB table"), lockPrefix + "dynamodb.region=" + ask("its region"),
		}
	}
	pairs := append([]safe.Text{concurrencyMode + "=optimistic_concurrency_control", t.pair(facts.FailedWrites, lazy)}, provider...)
	return Steps{
		t.options(k, action, pairs...),
		t.options(leaveServices, "Leave table services to one of them, and set this on the others.", "hoodie.table.services.enabled=false"),
	}
}

// WaitForLock is for a write that gave up on a lock.
func (t Table) WaitForLock() Step {
	return t.options(waitForLock, "Find who holds the lock. If a live writer holds it for long, wait longer for it.",
		lockPrefix+"wait_time_ms=300000", lockPrefix+"client.num_retries=100")
}
