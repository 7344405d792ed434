<?xml version="1.0" encoding="UTF-8"?>
<!-- A split, a shared flow, a flow as a step and a job as a step. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job id="nightly">
    <batch:flow id="opening" parent="openBooks" next="both"/>
    <batch:split id="both" task-executor="threads" next="closing">
      <batch:flow>
        <batch:step id="east" next="north">
          <batch:tasklet>
            <batch:chunk reader="eastFile" writer="insertOrders" commit-interval="2"/>
          </batch:tasklet>
        </batch:step>
        <batch:step id="north">
          <batch:tasklet>
            <batch:chunk reader="northFile" writer="insertOrders" commit-interval="2"/>
          </batch:tasklet>
        </batch:step>
      </batch:flow>
      <batch:flow parent="loadWest"/>
    </batch:split>
    <batch:step id="closing" next="delegate">
      <batch:flow parent="closeBooks"/>
    </batch:step>
    <batch:step id="delegate">
      <batch:job ref="notify" job-launcher="jobLauncher" job-parameters-extractor="allParameters"/>
    </batch:step>
  </batch:job>

  <batch:flow id="openBooks">
    <batch:step id="open">
      <batch:tasklet>
        <bean class="shop.Note" p:text="opened"/>
      </batch:tasklet>
    </batch:step>
  </batch:flow>

  <batch:flow id="loadWest">
    <batch:step id="west">
      <batch:tasklet>
        <batch:chunk reader="westFile" writer="insertOrders" commit-interval="2"/>
      </batch:tasklet>
    </batch:step>
  </batch:flow>

  <batch:flow id="closeBooks">
    <batch:step id="balance" next="close">
      <batch:tasklet>
        <bean class="shop.Note" p:text="balanced"/>
      </batch:tasklet>
    </batch:step>
    <batch:step id="close">
      <batch:tasklet>
        <bean class="shop.Note" p:text="closed"/>
      </batch:tasklet>
    </batch:step>
  </batch:flow>

  <batch:job id="notify">
    <batch:step id="mail">
      <batch:tasklet ref="mailing"/>
    </batch:step>
  </batch:job>

  <bean id="mailing" class="shop.Note" scope="step" p:text="mailed for #{jobParameters[day]}" p:needs="key"/>
  <bean id="allParameters" class="org.springframework.batch.core.step.job.DefaultJobParametersExtractor"/>
  <bean id="threads" class="org.springframework.core.task.SimpleAsyncTaskExecutor"/>

  <bean id="eastFile" parent="orderFile" p:resource="file:in/region-east.csv"/>
  <bean id="northFile" parent="orderFile" p:resource="file:in/region-north.csv"/>
  <bean id="westFile" parent="orderFile" p:resource="file:in/region-west.csv"/>
</beans>
