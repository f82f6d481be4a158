switch("path", "$projectDir/../src")
switch("define", "shopTesting")
