name: nightly
sink:
  hoodie:
    table.name: trips
    cleaner:
      commits.retained: 500 # for the auditors
    index:
      type: "BLOOM"
    datasource.write.precombine.field: {{ column }}
