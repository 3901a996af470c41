package checks_test

import _ "hudidoctor/internal/testutil/fixture" // which keeps the tests out of the user's cache folder
