<?xml version="1.0" encoding="UTF-8"?>
<!-- Every transition, and a decision. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job id="route">
    <batch:step id="prepare" next="load">
      <batch:tasklet>
        <bean class="shop.Note" p:text="prepared"/>
      </batch:tasklet>
    </batch:step>
    <batch:step id="load">
      <batch:tasklet start-limit="2">
        <batch:chunk reader="input" writer="copy" commit-interval="5"/>
      </batch:tasklet>
      <batch:next on="*" to="review"/>
      <batch:end on="EMPT?" exit-code="COMPLETED WITHOUT ORDERS"/>
      <batch:fail on="FAILED" exit-code="EARLY TERMINATION"/>
      <batch:listeners>
        <batch:listener>
          <bean class="shop.StepAudit" p:label="audit" p:flagEmpty="true"/>
        </batch:listener>
      </batch:listeners>
    </batch:step>
    <batch:decision id="review" decider="verdict">
      <batch:next on="GO*" to="approve"/>
      <batch:end on="DROP"/>
      <batch:fail on="*"/>
    </batch:decision>
    <batch:step id="approve">
      <batch:tasklet>
        <bean class="shop.Note" p:text="waiting for approval"/>
      </batch:tasklet>
      <batch:stop on="COMPLETED" restart="publish"/>
    </batch:step>
    <batch:step id="publish">
      <batch:tasklet>
        <bean class="shop.Note" p:text="published" p:needs="key"/>
      </batch:tasklet>
      <batch:next on="FAILED" to="apologize"/>
      <batch:end on="*"/>
    </batch:step>
    <batch:step id="apologize">
      <batch:tasklet>
        <bean class="shop.Note" p:text="apologized"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <batch:job id="once" restartable="false">
    <batch:step id="unlock">
      <batch:tasklet>
        <bean class="shop.Note" p:text="unlocked" p:needs="key"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <bean id="input" parent="orderFile" scope="step" p:resource="file:#{jobParameters['input']}"/>

  <bean id="copy" class="org.springframework.batch.item.file.FlatFileItemWriter" scope="step"
      p:resource="file:out/#{jobName}-#{jobParameters[verdict]}.csv" p:lineAggregator-ref="orderAsLine"/>

  <bean id="verdict" class="shop.ParameterDecider" p:parameter="verdict"/>
</beans>
