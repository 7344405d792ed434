<?xml version="1.0" encoding="UTF-8"?>
<records>
<record><n>1</n></record>
<record><n>2</n></record>
<record><n>3</n></record>
<record><n>4</n></record>
<record><n>5</n></record>
<record><n>6</n></record>
<record><n>7</n></record>
</records>
